/** jq's built-in functions, the most used first, each with the names of its parameters and what it does. */

export interface Signature {
  name: string;
  parameters: string[];
  about: string;
}

const TABLE = `
map(each item): A list with each item changed.
select(condition): Passes the input on only if a condition holds.
length: How many items, keys or characters there are.
not: True for false and null, and otherwise false.
add: The sum of a list, or its texts, lists or objects joined.
first: The first item of a list.
last: The last item of a list.
join(separator): One text from a list, with a separator between the items.
split(separator): A list of the parts of a text.
contains(part): Whether the input holds a text, items or fields.
has(key): Whether an object has a key, or a list a position.
keys: The sorted keys of an object.
sort: A list in rising order.
sort_by(key): A list in the order of a key.
group_by(key): Lists of the items that share a key.
unique: A sorted list without repeats.
unique_by(key): One item for each key.
reverse: A list or text backwards.
min: The least item.
max: The greatest item.
min_by(key): The item with the least key.
max_by(key): The item with the greatest key.
any: Whether any item is true.
any(condition): Whether a condition holds for any item.
all: Whether every item is true.
all(condition): Whether a condition holds for every item.
flatten: One list from nested lists.
tostring: The input as text.
tonumber: The number that a text spells.
toboolean: True or false from the text "true" or "false".
tojson: The input as JSON text.
fromjson: The value that a JSON text spells.
type: The name of the input's type, such as "string".
startswith(text): Whether a text starts with another.
endswith(text): Whether a text ends with another.
ascii_downcase: A text with A to Z in lower case.
ascii_upcase: A text with a to z in upper case.
trim: A text without space at either end.
ltrim: A text without space at its start.
rtrim: A text without space at its end.
ltrimstr(prefix): A text without a prefix.
rtrimstr(suffix): A text without a suffix.
trimstr(text): A text without another at either end.
test(pattern; flags?): Whether a text matches a regular expression.
match(pattern; flags?): Where a regular expression matches, and its groups.
capture(pattern; flags?): An object of a regular expression's named groups.
scan(pattern; flags?): Each match of a regular expression.
sub(pattern; with; flags?): A text with the first match replaced.
gsub(pattern; with; flags?): A text with every match replaced.
split(pattern; flags): A list of the parts between matches.
splits(pattern; flags?): Each part between matches.
round: The nearest whole number.
floor: A number rounded down.
ceil: A number rounded up.
trunc: A number without its fraction.
abs: A number without its sign.
sqrt: The square root.
pow(base; exponent): A number raised to a power.
log: The natural logarithm.
log10: The logarithm to base 10.
log2: The logarithm to base 2.
exp: The number e raised to the input.
now: The time, in seconds since 1970.
todate: An RFC 3339 time in UTC, from seconds since 1970.
todate(zone): An RFC 3339 time in a zone such as "Europe/Paris", from seconds since 1970.
fromdate: Seconds since 1970 from an RFC 3339 time.
fromdate(zone): Seconds since 1970 from a date or time in a zone such as "Europe/Paris".
add_days(days; zone?): The same time of day some days later, in a zone or in UTC.
strftime(format; zone?): A time as text, in a format such as "%Y-%m-%d".
strptime(format; zone?): The parts of a time in UTC, read from a text in a format.
gmtime: The parts of a time in UTC, from seconds since 1970.
mktime: Seconds since 1970 from the parts of a time.
to_entries: An object as a list of {key, value}.
from_entries: An object from a list of {key, value}.
with_entries(each entry): An object with each {key, value} changed.
map_values(each value): An object or list with each value changed.
keys_unsorted: The keys of an object, in its own order.
del(field): The input without a field.
pick(fields): The input with only some fields.
in(object): Whether the input is a key of an object.
inside(whole): Whether another value contains the input.
IN(values): Whether the input is one of several values.
IN(these; values): Whether any of some values is among others.
INDEX(key): An object of a list's items, by a key.
INDEX(items; key): An object of several values, by a key.
index(part): The first position of an item or text.
rindex(part): The last position of an item or text.
indices(part): Every position of an item or text.
bsearch(item): The position of an item in a sorted list.
empty: Gives nothing at all.
error(message?): Fails with a message, or with the input.
range(up to): Each whole number from 0 to below a limit.
range(from; up to; step?): Each number from a start to below a limit.
limit(count; values): The first few of several values.
skip(count; values): Several values without the first few.
first(values): The first of several values.
last(values): The last of several values.
nth(position; values?): The item or value at a position, counted from 0.
add(values): The sum of several values.
any(values; condition): Whether a condition holds for any of several values.
all(values; condition): Whether a condition holds for all of several values.
isempty(values): Whether something gives no value.
flatten(depth): Nested lists opened to a depth.
transpose: The columns of a list of rows.
combinations(count?): Each way to take one item from every list.
until(condition; next): Repeats a step until a condition holds.
while(condition; next): Each value of a repeated step, while a condition holds.
repeat(next): Each value of a step that is repeated without end.
walk(each value): The input with every value inside it changed.
..: The input and every value inside it.
recurse(next?; condition?): The input and every value below it.
path(field): The keys that lead to a field.
paths(condition?): The keys that lead to each value inside the input.
getpath(keys): The value that a list of keys leads to.
setpath(keys; value): The input with a value set at a list of keys.
delpaths(paths): The input without the values at several lists of keys.
values: Passes the input on unless it is null.
nulls: Passes the input on if it is null.
strings: Passes the input on if it is a text.
numbers: Passes the input on if it is a number.
booleans: Passes the input on if it is true or false.
arrays: Passes the input on if it is a list.
objects: Passes the input on if it is an object.
iterables: Passes the input on if it is a list or an object.
scalars: Passes the input on unless it is a list or an object.
explode: The code points of a text.
implode: A text from code points.
utf8bytelength: How many bytes a text takes in UTF-8.
tostream: Each leaf of the input, with its keys.
fromstream(events): Values put together from leaves and their keys.
infinite: A number greater than every other.
nan: The number that is not a number.
isnan: Whether a number is not a number.
isinfinite: Whether a number is infinite.
@text: The input as text.
@json: The input as JSON text.
@uri: A text escaped for a URL.
@urid: A text with a URL's escapes undone.
@html: A text escaped for HTML.
@csv: A list as a row of CSV.
@tsv: A list as a row of tab-separated values.
@sh: A text or list quoted for a shell.
@base64: A text encoded as Base64.
@base64d: A text decoded from Base64.
attachment(state; template): What a state's attached template holds.`;

/** A parameter that ends in `?` can be left out, with those after it. */
export const BUILT_INS: Signature[] = [...TABLE.matchAll(/^([^(:\n]+)(?:\((.*?)\))?: (.*)$/gm)].flatMap(
  ([, name = "", list, about = ""]) => {
    const all = list?.split("; ") ?? [];
    const counts = [...all.keys()].filter((at) => all[at]?.endsWith("?")).concat(all.length);
    return counts.map((count) => ({ name, about, parameters: all.slice(0, count).map((one) => one.replace("?", "")) }));
  },
);

export const FORMATS = BUILT_INS.map(({ name }) => name).filter((name) => name.startsWith("@"));
