"""`/healthz`, `/readyz` and `/metrics`."""

import hmac
from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from earkey.api.dependencies import DatabaseDep, SettingsDep, WorkQueueDep
from earkey.api.openapi import AUTHENTICATED_STATUSES, describe_problems
from earkey.errors import EarkeyError
from earkey.features.auth.dependencies import BearerCredentials, get_bearer_secret
from earkey.features.operations import service

router = APIRouter(tags=["operations"], responses=describe_problems(503))


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def check_alive() -> Health:
    """The process responds."""
    return Health()


@router.get("/readyz")
async def check_ready(database: DatabaseDep, work_queue: WorkQueueDep) -> Health:
    """The database responds and is writable, and this replica holds its master keys."""
    await work_queue.run_lookup(service.check_readiness, database)
    return Health()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **describe_problems(*AUTHENTICATED_STATUSES)},
)
def read_metrics(credentials: BearerCredentials, settings: SettingsDep, database: DatabaseDep) -> Response:
    """Prometheus text, summed over this replica's workers. The bearer token is `EARKEY_METRICS_TOKEN`."""
    token = settings.metrics_token.get_secret_value() if settings.metrics_token else ""
    if not hmac.compare_digest(get_bearer_secret(credentials).encode(), token.encode()):
        raise EarkeyError("invalid_credential", "/metrics needs the token in EARKEY_METRICS_TOKEN, and is off without.")
    return Response(service.render_metrics(database), media_type=CONTENT_TYPE_PLAIN_0_0_4)
