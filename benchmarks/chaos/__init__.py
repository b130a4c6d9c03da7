"""Runs random flows on a real server while things break, and judges the outcome from outside.

What to run: `shapes` draws flows, `documents` writes them as JSON, `oracle` says what each must do, and `talks` is the
same for conversations.

Where it runs: `stack` owns a Postgres, the `proxy` before it, the `model`, and the `server` process. In that process,
`deliveries` repeats handlers, and `breaks` spoils the engine on request. Its workers run the one tool in `work`, and
`killer` kills them. The tool, the model and the deliveries write to the `ledger`.

Who looks on: `campaign` schedules runs and faults, and `callers` use the API through `client`. `judge` and `sessions`
read the `evidence`, with the help of its `timeline`.
"""
