"""What each model provider's API takes and gives, by the types of its own SDK. `support.models` serves them.

Each API has `check(body)`, which raises `Rejected`, `takes_schema(body)`, `answer(model, turn)` and `error(status)`.
"""
