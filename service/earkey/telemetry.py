"""JSON logs and Prometheus metrics. Neither ever carries a sample, a secret or a user id."""

import logging
import sys

import structlog
from prometheus_client import Counter, Histogram

_BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

REQUEST_SECONDS = Histogram(
    "earkey_request_seconds", "Request duration.", ["method", "route", "status"], buckets=_BUCKETS
)
STAGE_SECONDS = Histogram("earkey_stage_seconds", "Duration of each processing stage.", ["stage"], buckets=_BUCKETS)
DECISIONS = Counter("earkey_decisions", "Verifications that reached a decision.", ["decision"])
ERRORS = Counter("earkey_refusals", "Responses that were a problem document.", ["code"])
LIVENESS_RESULTS = Counter("earkey_liveness", "Liveness results of verifications.", ["status"])
SIGNATURE_CHECKS = Counter("earkey_device_signatures", "Device signatures checked.", ["outcome"])

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def configure_logs() -> None:
    """One JSON object a line on standard error, for our events and for the libraries' warnings."""
    processors: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # The plain traceback: structlog's richer ones print local variables, which here hold samples and keys.
        structlog.processors.format_exc_info,
    ]
    renderer = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*processors, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=processors))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
