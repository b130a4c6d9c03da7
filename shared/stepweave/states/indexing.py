"""Keeps the large records that were written last out of the index on content.

Postgres indexes all of a record anew at each write, which for a large one costs more than the rest of the write. So it
is indexed only once others have been written after it. Until then a search reads the record itself.
"""

from contextlib import suppress

from stepweave.db.session import Queries
from stepweave.errors import Unavailable

LARGE = 50_000
"""Characters of JSON."""
POSTPONED = "null"
"""Stands in `searchable` for a record that is not indexed."""
MOST_POSTPONED = 8
"""For each state."""


def catch_up(db: Queries, state: str) -> None:
    """Indexes the records that a search should not have to read. If that fails, the next write does it."""
    with suppress(Unavailable):
        db.all("records.index_postponed", state=state, keep=MOST_POSTPONED)
