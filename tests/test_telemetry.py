import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def test_spans_and_metrics_reach_a_collector_and_hold_no_content(service, monkeypatch):
    sent = {"/v1/traces": b"", "/v1/metrics": b""}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            sent[self.path] += self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    service.model.reply = lambda request: (
        (500, {"error": {"message": "zebra"}}) if len(service.model.calls) == 1 else "A zebra."
    )
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        Thread(target=collector.serve_forever, daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{collector.server_port}")
        subprocess.run([sys.executable, "-c", "from clearhead.cli import app; app(['ask', 'A zebra?'])"], check=True)
        collector.shutdown()

    traces = ExportTraceServiceRequest.FromString(sent["/v1/traces"]).resource_spans
    spans = [span for one in traces for scope in one.scope_spans for span in scope.spans if span.name == "chat main"]
    failed, answered = ({pair.key: pair.value for pair in span.attributes} for span in spans)
    assert failed["error.type"].string_value == "model_failed"
    assert (answered["clearhead.ceiling_tokens"].int_value, answered["clearhead.budget_status"].string_value) == (
        2000,
        "ok",
    )
    assert answered["gen_ai.provider.name"].string_value == "openai"
    assert answered["gen_ai.usage.input_tokens"].int_value > 0 and answered["clearhead.fill"].double_value > 0
    resources = ExportMetricsServiceRequest.FromString(sent["/v1/metrics"]).resource_metrics
    names = {metric.name for one in resources for scope in one.scope_metrics for metric in scope.metrics}
    assert {"gen_ai.client.token.usage", "clearhead.turn.fill", "clearhead.health.verdicts"} <= names
    assert not any(b"zebra" in body for body in sent.values())
