"""Every limit that a user can meet. `docs/limits.md` explains them."""

VALUE_BYTES = 5_000_000
"""A request body, a run's input or result, one node's arguments or output."""

INLINE_BYTES = 1_000_000
"""The largest value that an API answer carries itself; a larger one is served from a URL."""

RESULTS_BYTES = 50_000_000
"""A loop's results together, before `collect` or `return_expr` makes its output of them."""

NESTING = 128
NODES = 500
NESTED_LOOPS = 5
NESTED_FLOWS = 16
ITEMS = 10_000
ITEM_ID_CHARACTERS = 255
ATTEMPTS = 100

KEY_FLOWS = 500
ANSWERERS = 100

KINDS = 100
AGENT_TURNS = 50
AGENT_TOOL_CALLS = 200
FALLBACK_MODELS = 5

MCP_SERVERS = 50
MCP_TOOLS = 500
"""Of one server."""

OPS = 1000
REMOVED_KEYS = 200
LABELS = 20
LABEL_CHARACTERS = 256
SCHEDULES = 1000
SCHEDULE_BYTES = 64_000
SUBJECT_BYTES = 500
"""Each of a subject's four parts."""
BOUND_STATES = 20

EXPRESSION_SECONDS = 5
EXPRESSION_BYTES = 512 * 1024 * 1024

CALL_SECONDS_DEFAULT = 300
CALL_SECONDS = 840
RUN_SECONDS = 365 * 24 * 3600

CRASHES = 3
"""How often one call is tried if it ends its process each time."""
