"""The least role that each keyed route needs, by its function's name. One that is not listed is for admins only."""

from stepweave.access.principal import Role

LIMITS_ITSELF = {
    "get_me",
    "get_flow_schema",
    "list_variables",
    "get_jq_syntax",
    "list_flows",
    "list_presets",
    "list_tools",
    "list_folders",
    "list_runs",
    "list_asks",
    "list_messages",
    "get_tool",
    "file_tool",
    "get_ask",
    "answer_ask",
    "list_bindings",
    "get_binding",
    "upload",
    "validate",
    "push_flows",
    "import_baton",
    "get_envelope",
    "try_jq",
    "serve_mcp",
    "list_schedules",
    "get_schedule",
    "put_schedule",
    "delete_schedule",
    "preview_cron",
    "get_tracing",
}
"""The routes that hold a limited key to its flows themselves, or that touch nothing stored.

The door does it for those under `/flows/{name}` and `/runs/{id}`, and refuses such a key everywhere else.
"""

INBOX = {"get_me", "list_asks", "get_ask", "answer_ask", "list_messages"}
"""The routes that an approver may use too. Each keeps from it what went to a channel."""

LEAST_ROLE: dict[str, Role] = {
    # Keys
    "get_me": "caller",
    "create_key": "admin",
    "list_keys": "admin",
    "revoke_key": "admin",
    #
    # Flows
    "list_flows": "caller",
    "get_flow": "caller",
    "get_flow_schema": "caller",
    "list_presets": "operator",
    "get_callers": "operator",
    "export_flow": "operator",
    "get_definition": "operator",
    "list_versions": "operator",
    "upload": "author",
    "validate": "author",
    "push_flows": "author",
    "import_baton": "author",
    "roll_back": "author",
    "rename_flow": "author",
    "delete_flow": "author",
    "get_envelope": "author",
    "try_jq": "author",
    "list_variables": "author",
    "get_jq_syntax": "author",
    #
    # Tools, folders and jq templates
    "list_tools": "caller",
    "get_tool": "caller",
    "list_folders": "caller",
    "list_templates": "operator",
    "get_template": "operator",
    "get_template_users": "operator",
    "file_tool": "author",
    "try_tool": "author",
    "make_folder": "author",
    "move_folder": "author",
    "delete_folder": "author",
    "put_template": "author",
    "delete_template": "author",
    #
    # Runs and asks
    "start_run": "caller",
    "list_runs": "caller",
    "get_run": "caller",
    "list_events": "caller",
    "list_calls": "caller",
    "list_iterations": "caller",
    "get_item": "caller",
    "get_node_value": "caller",
    "get_run_flow": "caller",
    "get_input": "caller",
    "get_result": "caller",
    "get_snapshot": "caller",
    "list_asks": "caller",
    "get_ask": "caller",
    "answer_ask": "caller",
    "list_messages": "caller",
    "abort_run": "operator",
    "step_run": "operator",
    "get_run_envelope": "operator",
    "prune_runs": "operator",
    #
    # States
    "list_states": "operator",
    "get_state": "operator",
    "list_state_templates": "operator",
    "get_state_template": "operator",
    "list_bindings": "operator",
    "get_binding": "operator",
    "list_records": "operator",
    "get_record": "operator",
    "list_writes": "operator",
    "put_record": "operator",
    "apply_deltas": "operator",
    "fold_record": "operator",
    "prune_records": "operator",
    "declare_state": "author",
    "attach_template": "author",
    "detach_template": "author",
    "put_state_template": "author",
    "delete_state_template": "author",
    "put_binding": "author",
    "move_binding": "author",
    "delete_binding": "author",
    "delete_bindings": "author",
    "erase_record": "admin",
    "delete_state": "admin",
    #
    # Channels
    "list_channels": "operator",
    "get_channel": "operator",
    "get_provider_schema": "operator",
    "post_message": "operator",
    "post_event": "operator",
    "list_conversations": "operator",
    "get_transcript": "operator",
    "take_over": "operator",
    "hand_back": "operator",
    "say": "operator",
    "list_dead_letters": "operator",
    "retry_turn": "operator",
    "resend_message": "operator",
    "put_channel": "admin",
    "delete_channel": "admin",
    #
    # Retry
    "retry_run": "operator",
    #
    # Schedules
    "list_schedules": "operator",
    "get_schedule": "operator",
    "preview_cron": "operator",
    "put_schedule": "author",
    "delete_schedule": "author",
    #
    # Notices and traces
    "list_webhooks": "admin",
    "put_webhook": "admin",
    "get_webhook": "admin",
    "delete_webhook": "admin",
    "list_webhook_deliveries": "admin",
    "redeliver_webhook": "admin",
    "get_tracing": "operator",
    "get_trace": "operator",
    "export_trace": "operator",
    #
    # MCP
    "serve_mcp": "caller",
    "list_mcp_servers": "author",
    "refresh_mcp_server": "author",
    "save_mcp_server": "admin",
    "remove_mcp_server": "admin",
    #
    # Flow tests
    "get_run_as_test": "operator",
    #
    # Erasing and backup
    "erase_person": "admin",
    "take_backup": "admin",
    "restore_backup": "admin",
}


def least_roles(route: str) -> list[Role]:
    """Gives the roles of which a key must have one."""
    least = LEAST_ROLE.get(route, "admin")
    return [least, "approver"] if route in INBOX else [least]
