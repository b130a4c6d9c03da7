"""Meta's side of a WhatsApp channel, checked by pywa. That is imported on first use, since it is slow."""

import hmac
import json

NUMBER_ID, THEIRS, USER_ID, WRITTEN = "100200300400500", "+15550100199", "US.13491208655302741918", 1_750_000_000
SECRETS = {"wa_token": "the-token", "wa_app": "the-app-secret", "wa_verify": "the-verify-token"}
SETTINGS = {
    "phone_number_id": NUMBER_ID,
    "access_token": "wa_token",
    "app_secret": "wa_app",
    "verify_token": "wa_verify",
}


def message(type, content, id="wamid.1", **more):
    return {"from": THEIRS[1:], "id": id, "timestamp": str(WRITTEN), "type": type, type: content} | more


def said(text, id="wamid.1", **more):
    return message("text", {"body": text}, id, **more)


def quoting(id):
    return {"context": {"from": "15550100123", "id": id}}


def tapped(type, reply, id="wamid.1"):
    return message("interactive", {"type": type, type: reply}, id, **quoting("wamid.0"))


def status(name, id="wamid.0", **more):
    return {"id": id, "status": name, "timestamp": str(WRITTEN), "recipient_id": THEIRS[1:]} | more


def error(code, details="The details."):
    return {"code": code, "title": "Title", "message": "Title", "error_data": {"details": details}}


def change(field="messages", number_id=NUMBER_ID, **value):
    metadata = {"display_phone_number": "15550100123", "phone_number_id": number_id}
    contacts = [{"profile": {"name": "Ann"}, "wa_id": THEIRS[1:], "user_id": USER_ID}]
    value = {"messaging_product": "whatsapp", "metadata": metadata, "contacts": contacts} | value
    return {"field": field, "value": value}


def body(*changes):
    entries = [{"id": "900", "changes": [one]} for one in changes]
    return json.dumps({"object": "whatsapp_business_account", "entry": entries}).encode()


def signed(content, secret=SECRETS["wa_app"]):
    return {"x-hub-signature-256": "sha256=" + hmac.new(secret.encode(), content, "sha256").hexdigest()}


def update_of(content):
    """Gives pywa's reading of a webhook with one message or status, whose signature it must accept."""
    from pywa import WhatsApp, handlers, utils

    assert utils.webhook_updates_validator(SECRETS["wa_app"], content, signed(content)["x-hub-signature-256"])
    client, updates = WhatsApp(NUMBER_ID, validate_updates=False), []
    for kind in ("Message", "CallbackButton", "CallbackSelection", "MessageStatus"):
        client.add_handlers(getattr(handlers, f"{kind}Handler")(lambda _, update: updates.append(update)))
    client.webhook_update_handler(content)
    (update,) = updates
    return update


def sent(id="wamid.0", wa_id=THEIRS[1:]):
    """Gives the answer to a send, from which pywa must read the same id and number."""
    answer = {
        "messaging_product": "whatsapp",
        "contacts": [{"input": THEIRS, "wa_id": wa_id}],
        "messages": [{"id": id}],
    }
    result, _ = _call(answer, "send_message", to=THEIRS, text="Hi")
    assert (result.id, result.chat.id) == (id, wa_id)
    return 200, {}, answer


def content_of(url, headers, body):
    """Gives a send's content, once pywa has made the same request from its parts."""
    ours, headers = json.loads(body), {name.lower(): value for name, value in headers.items()}
    method, arguments = _arguments(ours["type"], content := ours[ours["type"]])
    _, request = _call(sent()[2], method, to=ours.get("to") or ours["recipient"], **arguments)
    # pywa writes a component's type in capitals, and Meta's reference in lower case.
    assert ours == json.loads(request.content.replace(b'"BODY"', b'"body"'))
    assert url.split("/")[-2:] == request.url.path.split("/")[-2:]
    assert all(headers[name] == request.headers[name] for name in ("authorization", "content-type"))
    return content


def _arguments(type, content):
    from pywa import types
    from pywa.types.templates import BodyText, TemplateLanguage

    match type, content:
        case "text", _:
            return "send_message", {"text": content["body"]}
        case "image", _:
            return "send_image", {"image": content["link"], "caption": content.get("caption")}
        case "interactive", {"action": {"buttons": replies}}:
            buttons = [types.Button(one["reply"]["title"], one["reply"]["id"]) for one in replies]
            return "send_message", {"text": content["body"]["text"], "buttons": buttons}
        case "interactive", {"action": {"button": label, "sections": [section]}}:
            rows = [types.SectionRow(row["title"], row["id"], row.get("description")) for row in section["rows"]]
            buttons = types.SectionList(label, [types.Section(section["title"], rows)])
            return "send_message", {"text": content["body"]["text"], "buttons": buttons}
    given = [one for component in content.get("components", ()) for one in component["parameters"]]
    named = {one["parameter_name"]: one["text"] for one in given if "parameter_name" in one}
    params = [BodyText.params(*(one["text"] for one in given if not named), **named)] if given else None
    language = TemplateLanguage(content["language"]["code"])
    return "send_template", {"name": content["name"], "language": language, "params": params}


def _call(answer, method, **arguments):
    """Calls pywa's client with no network, and gives its result and its request."""
    import httpx
    from pywa import WhatsApp

    requests = []
    transport = httpx.MockTransport(lambda request: requests.append(request) or httpx.Response(200, json=answer))
    with httpx.Client(transport=transport) as session:
        result = getattr(WhatsApp(NUMBER_ID, SECRETS["wa_token"], session=session), method)(**arguments)
    (request,) = requests
    return result, request
