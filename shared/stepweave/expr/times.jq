# Functions for times. Some are new, and some replace jq's own, which drop offsets and roll impossible dates over.
#
# Each definition starts a line and uses only those above it. A comment has a line to itself. `$_zones` is what
# `zone_tables.table` gives. A "wall" is what a zone's clocks show, counted in seconds as if it were UTC.

def _jq_mktime: mktime;
def _jq_gmtime: gmtime;
def _jq_strftime($format): strftime($format);
def _jq_strflocaltime($format): strflocaltime($format);
def _jq_strptime($format): strptime($format);

# jq is a second late for a time before 1970 that has a fraction. The local zone is UTC.
def gmtime:
  if type == "number" then (. - floor) as $fraction | floor | _jq_gmtime | .[5] += $fraction else _jq_gmtime end;
def localtime: gmtime;
def strftime($format): if type == "number" then floor end | _jq_strftime($format);
def strflocaltime($format): if type == "number" then floor end | _jq_strflocaltime($format);

# jq takes the last two seconds of 1969 for errors, so the seconds are added afterwards.
def mktime:
  if type == "array" and (.[5] | type) == "number" then (.[:5] | _jq_mktime) + (.[5] | floor) else _jq_mktime end;

def _quoted: tojson | if length > 80 then .[:77] + "..." end;
def _two_digits: tostring | if length < 2 then "0" + . end;

def _seconds($function):
  if type == "array" then mktime
  elif type != "number" then
    error("\($function) takes seconds since 1970, not \(_quoted). Read a text with fromdate first.")
  end
  | if . >= -62167219200 and . < 253402300800 | not then
      error("\($function): \(.) seconds is not in the years 0 to 9999. If it is milliseconds, divide by 1000.")
    end;

# Takes the parts of a time to a wall, if the calendar has such a time. Second 60 is a leap second.
def _wall($text):
  (.[:5] | _jq_mktime) as $minute
  | if ($minute | _jq_gmtime[:5]) == .[:5] and .[5] < 61 then $minute + .[5]
    else error("\($text | _quoted) is a date or time that does not exist.")
    end;

def _offset_pattern: "[Zz]|[+-][0-9]{2}(?::?[0-9]{2})?";
def _read_offset:
  if . == "Z" or . == "z" then 0
  else
    [(.[1:3], (.[3:] | ltrimstr(":")) | "0" + . | tonumber)] as [$hours, $minutes]
    | if $hours > 23 or $minutes > 59 then error("\(_quoted) is not an offset from UTC.") end
    | ($hours * 3600 + $minutes * 60) * (if .[:1] == "-" then -1 else 1 end)
  end;
def _write_offset($colon):
  (fabs / 60 | floor) as $minutes
  | (if . < 0 then "-" else "+" end) + ($minutes / 60 | floor | _two_digits) + $colon + ($minutes % 60 | _two_digits);

# ---- Zones

def _zone($name):
  ($name | strings | $_zones.places[ascii_downcase] | values | $_zones.zones[.] | fromjson)
  // error("\($name | _quoted) is no IANA time zone. One is Europe/Paris.");

# Gives the zone's `[offset, abbreviation]` at a time.
def _clock($zone):
  . as $time
  | ($zone.changes | bsearch($time) | if . < 0 then -1 - . else . + 1 end) as $passed
  | if $passed < ($zone.changes | length) or $zone.yearly == [] then $zone.clocks[$zone.periods[$passed]]
    else
      [ (. + $zone.yearly[1].clock[0] | _jq_gmtime[0]) as $year
        | $zone.yearly[]
        | ([$year, .month - 1, .day] | _jq_mktime) as $day
        | (if .weekday then (.weekday - ($day | _jq_gmtime[6]) + 7) % 7 else 0 end) as $wait
        | [$day + $wait * 86400 + .seconds, .clock]
      ]
      | sort as [$first, $last]
      | if $first[0] <= $time and $time < $last[0] then $first[1] else $last[1] end
    end;

# Gives the times at which the zone's clocks show a wall: none, one or two, the earlier first.
def _showings($zone):
  . as $wall
  | [(. - 86400, . + 86400) | _clock($zone)[0]] as [$before, $after]
  | if $before == $after then $wall - $before
    else ($before, $after) as $offset | $wall - $offset | select(_clock($zone)[0] == $offset)
    end;

# A wall that the clocks repeat is its first time. One that they skip is later by the length of the gap.
def _from_wall($zone): first(_showings($zone)) // . - (. - 86400 | _clock($zone)[0]);

# ---- Reading

def _read_date:
  . as $text
  | ( strings
      | trim
      | match("\\A([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})"
          + "(?:[Tt ]([0-9]{1,2}):([0-9]{1,2})(?::([0-9]{1,2}(?:[.][0-9]+)?))? ?(\(_offset_pattern))?)?\\z")
    ) // error("\(_quoted) is not an RFC 3339 time, such as 2026-07-01T12:00:00Z. Use strptime for other formats.")
  | [.captures[].string]
  | {wall: (.[:6] | map(. // 0 | tonumber) | .[1] -= 1 | _wall($text)), offset: (.[6] | if . then _read_offset end)};

def fromdate:
  _read_date as {$wall, $offset}
  | if $offset then $wall - $offset
    else error("\(_quoted) has no offset from UTC. Name its zone, as in fromdate(\"UTC\").")
    end;
def fromdateiso8601: fromdate;
def fromdate($name):
  _zone($name) as $zone | _read_date | if .offset then .wall - .offset else .wall | _from_wall($zone) end;

# Takes `{text, format}`, and takes out of both what %z, %Z and %f stand for, since the C library does not report it.
# A bar is left in its place. Each stands where the text before it fits the format before it.
def _set_aside:
  first(.format | match("%%|%:?z|%[Zf]"; "g") | select(.string != "%%")) as $code
  | $code.string[-1:] as $letter
  | .format[:$code.offset] as $before
  | .text as $text
  | first(
      $text
      | match({z: _offset_pattern, Z: "(?<![A-Z])[A-Z]+(?![a-z])|[a-z]+|[+-][0-9]+", f: "[0-9]+"}[$letter]; "g")
      | select(try ($text[:.offset] | _jq_strptime($before) | .[8] // "" | trim == "") catch false)
    ) as $found
  | .[$letter] = $found.string
  | .text = $text[:$found.offset] + "|" + $text[$found.offset + $found.length:]
  | .format = $before + " |" + .format[$code.offset + $code.length:]
  | _set_aside // .;

# Gives `parts` as written, and the `offset` and zone's `abbreviation` if the text has them.
def _read_format($format):
  if [., $format | type] != ["string", "string"] then _jq_strptime($format) end
  | . as $text
  | ($format | split("%%") | join("")) as $codes
  | if $codes | test("%[GgV]") then error("strptime cannot read the ISO weeks of %G, %g and %V.") end
  | {$text, $format}
  | (_set_aside // .) as $rest
  | ( try ($rest | select(.format | split("%%") | any(test("%:?z|%Z")) | not).text | _jq_strptime($rest.format))
      catch empty
    ) // error("date \(.text | _quoted) does not match format \(.format | _quoted)")
  | if .[2] == 0 then .[2] = 1 | .[6:8] = (_jq_mktime | _jq_gmtime[6:]) end
  | if $rest.f then .[5] += ("0." + $rest.f | tonumber) end
  # Without a year, which reads as 1900, there can be a 29 February.
  | (if .[0] == 1900 and ($codes | contains("%Y") | not) then .[0] = 1904 end | _wall($text)) as $_
  | { parts: .,
      abbreviation: ($rest.Z | if . then ascii_upcase end),
      offset: (
        if $codes | contains("%s") then 0
        elif $rest.z then $rest.z | _read_offset
        elif $rest.Z == null then null
        elif $rest.Z | test("^(UTC?|GMT|Z)$"; "i") then 0
        elif $rest.Z | test("^(\(_offset_pattern))$") then $rest.Z | _read_offset
        else null
        end)
    };

def _earlier_by($offset): if $offset != 0 then ((.[:5] | _jq_mktime) + .[5] - $offset | gmtime) + .[8:] end;

def strptime($format):
  _read_format($format) as {$parts, $offset, $abbreviation}
  | if $abbreviation and $offset == null then
      error("\($abbreviation | _quoted) does not fix an offset. Name the zone, as in strptime(FORMAT; ZONE).")
    end
  | $parts
  | _earlier_by($offset // 0);
def strptime($format; $name):
  _zone($name) as $zone
  | _read_format($format) as {$parts, $offset, $abbreviation}
  | ($parts | mktime) as $wall
  | $parts
  | _earlier_by(
      if $offset then $offset
      elif $abbreviation then
        first($wall | _showings($zone) | _clock($zone) | select(.[1] | ascii_upcase == $abbreviation)[0])
        // error("\($name) does not use \($abbreviation | _quoted) at that time.")
      else $wall - ($wall | _from_wall($zone))
      end);

# ---- Writing

def _write_wall: strftime("%Y-%m-%dT%H:%M:%S") | ("000" + .)[-19:];

def todate: _seconds("todate") | _write_wall + "Z";
def todateiso8601: todate;
# RFC 3339 has no seconds in an offset, which some zones had until 1972.
def todate($name):
  _zone($name) as $zone
  | _seconds("todate")
  | (_clock($zone)[0] / 60 | trunc * 60) as $offset
  | (. + $offset | _seconds("todate") | _write_wall) + ($offset | _write_offset(":"));

def strftime($format; $name):
  _zone($name) as $zone
  | _seconds("strftime") as $time
  | ($time | _clock($zone)) as [$offset, $abbreviation]
  | { "%z": ($offset | _write_offset("")),
      "%:z": ($offset | _write_offset(":")),
      "%Z": $abbreviation,
      "%s": ($time | floor | tostring)
    } as $zoned
  | $time + $offset
  | strftime($format | if type == "string" then gsub("(?<code>%:?.)"; $zoned[.code] // .code) end);

# ---- Arithmetic

def _days($days):
  if $days | type == "number" and . == floor then $days * 86400
  else error("add_days takes a whole number of days, not \($days | _quoted).")
  end;

def add_days($days): _seconds("add_days") + _days($days) | _seconds("add_days");
def add_days($days; $name):
  _zone($name) as $zone
  | _seconds("add_days")
  | if $days != 0 then . + _clock($zone)[0] | add_days($days) | _from_wall($zone) end;
