"""Channels and their conversations, as Postgres holds them.

`intake` stores what comes in, and `outgoing` what is to go out. Either gives the conversation work, which `worker` does
one piece at a time: `delivery` posts a message, and `turns` has a turn answer an ask (`screen`, `answering`) or
start a run, whose end `replies` reports. `receipts` and `addresses` keep what the provider says of a delivery.
`tickets` serves callbacks and hosted forms, `operators` takes a conversation over, and `transcript` only reads.
"""
