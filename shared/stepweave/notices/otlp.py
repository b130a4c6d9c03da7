"""OTLP over HTTP, in protobuf. Only a process that exports imports this."""

import gzip
import ssl
import time
from contextlib import aclosing, suppress
from datetime import UTC, datetime, timedelta

import httpx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2 as trace

from stepweave import loops
from stepweave.errors import Fault
from stepweave.notices.notice import Refused
from stepweave.notices.span import Attributes, Span
from stepweave.tools.http.guard import resolve
from stepweave.tools.http.redact import Redactor
from stepweave.tools.http.status import retry_after
from stepweave.tools.http.transport import NotHttp, Transport
from stepweave.tracing import Collector

_MOST_EVENTS = 128
_RETRIED = (429, 502, 503, 504)
_ANSWER_BYTES = 65_536
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def encode(trace_id: str, span: Span, shared: Attributes) -> trace.Span:
    events = [
        trace.Span.Event(name=one.name, time_unix_nano=_nanoseconds(one.at), attributes=_pairs(one.attributes))
        for one in span.events[-_MOST_EVENTS:]
    ]
    failed = trace.Status(code=trace.Status.STATUS_CODE_ERROR, message=_valid(span.error or ""))
    return trace.Span(
        trace_id=bytes.fromhex(trace_id),
        span_id=bytes.fromhex(span.id),
        parent_span_id=bytes.fromhex(span.parent or ""),
        name=_valid(span.name),
        kind=trace.Span.SPAN_KIND_CLIENT if span.remote else trace.Span.SPAN_KIND_INTERNAL,
        # The start is on a handler's clock, and the end on the database's.
        start_time_unix_nano=_nanoseconds(min(span.start, span.end)),
        end_time_unix_nano=_nanoseconds(span.end),
        attributes=_pairs(shared | span.attributes),
        events=events,
        dropped_events_count=len(span.events) - len(events),
        status=None if span.error is None else failed,
    )


def send(collector: Collector, spans: list[trace.Span]) -> str | None:
    """Gives the collector's complaint if it kept only some. Raises a `Fault` where OTLP allows another attempt."""
    request = service.ExportTraceServiceRequest()
    group = request.resource_spans.add()
    group.resource.attributes.extend(_pairs({**collector.resource}))
    group.scope_spans.add(spans=spans).scope.name = "stepweave"
    redactor = Redactor()
    for value in filter(None, collector.headers.values()):
        for part in {value, value.split()[-1] if value.strip() else value}:
            if len(part) >= 8:  # Masking a value such as "4" would garble the status.
                redactor.add(part, "")

    response, answer = _post(collector, request.SerializeToString())
    if 200 <= response.status_code < 300:
        with suppress(DecodeError):
            if (partial := service.ExportTraceServiceResponse.FromString(answer).partial_success).rejected_spans:
                return redactor.text(f"The collector rejected {partial.rejected_spans} spans: {partial.error_message}")
        return None
    said = "".join(filter(str.isprintable, redactor.text(answer.decode(errors="ignore"))))[:300]
    problem = f"The collector answered {response.status_code}{f': {said}' if said else '.'}"
    if response.status_code not in _RETRIED:
        raise Refused(problem)
    fault = Fault(problem, "unavailable")
    fault.retry_after = retry_after(response.headers)
    raise fault


def _post(collector: Collector, body: bytes) -> tuple[httpx.Response, bytes]:
    """The address guard does not apply: the operator chose the collector, which is often on a private network."""
    headers = {"user-agent": "stepweave"} | {name.lower(): value.strip() for name, value in collector.headers.items()}
    headers |= {"content-type": "application/x-protobuf", "accept-encoding": "identity"}
    if collector.gzip:
        body, headers["content-encoding"] = gzip.compress(body), "gzip"
    request = httpx.Request("POST", collector.url, headers=headers, content=body)
    url = request.url
    try:
        transport = Transport(_tls(collector) if url.scheme == "https" else None)
        return loops.awaited(_exchange(transport, request, time.monotonic() + collector.seconds), collector.seconds)
    except loops.Overran:
        problem = "did not answer in time."
    except NotHttp:
        problem = "does not answer in HTTP/1. Give the port of OTLP/HTTP, usually 4318, and not that of gRPC."
    except (Fault, OSError) as error:
        problem = f"cannot be reached. {error}"
    raise Fault(f"The collector at {url.netloc.decode()} {problem}", "unavailable")


async def _exchange(transport: Transport, request: httpx.Request, deadline: float) -> tuple[httpx.Response, bytes]:
    addresses, answer = await loops.looked_up(lambda: resolve(request.url.raw_host.decode(), 0)), b""
    async with aclosing(transport), transport.stream(request, addresses, deadline) as response:
        async for chunk in response.aiter_raw():
            if len(answer := answer + chunk) >= _ANSWER_BYTES:
                break
        return response, answer


def _tls(collector: Collector) -> ssl.SSLContext:
    tls = ssl.create_default_context(cafile=collector.certificate)
    if collector.client_certificate:
        tls.load_cert_chain(collector.client_certificate, collector.client_key)
    return tls


def _nanoseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000


def _valid(text: str) -> str:
    """protobuf refuses a lone surrogate, and collectors that store in Postgres a NUL."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\u0000")


def _pairs(attributes: Attributes) -> list[KeyValue]:
    return [KeyValue(key=_valid(key), value=_value(value)) for key, value in attributes.items() if value is not None]


def _value(value: str | bool | int | float | list[str]) -> AnyValue:
    if isinstance(value, bool):
        return AnyValue(bool_value=value)
    if isinstance(value, int):
        return AnyValue(int_value=value)
    if isinstance(value, float):
        return AnyValue(double_value=value)
    if isinstance(value, str):
        return AnyValue(string_value=_valid(value))
    return AnyValue(array_value=ArrayValue(values=map(_value, value)))
