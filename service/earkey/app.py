"""Builds one worker's application."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any, override

from fastapi import FastAPI

from earkey.api.cors import CorsPolicy
from earkey.api.exception_handlers import HANDLED_EXCEPTIONS, handle_exception
from earkey.api.load_shedding import UploadBudget, WorkQueue
from earkey.api.memory import limit_malloc_arenas, release_free_memory
from earkey.api.middleware import RequestMiddleware
from earkey.api.openapi import AUTHENTICATED_STATUSES, add_problem_schema, describe_problems
from earkey.api.scheduler import Job, Scheduler
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.engines import load_engines
from earkey.features.audit import routes as audit_routes
from earkey.features.auth import routes as auth_routes
from earkey.features.auth.rate_limiter import RateLimiter
from earkey.features.calibration import routes as calibration_routes
from earkey.features.calibration.builder import CalibrationBuilder
from earkey.features.calibration.cache import CalibrationCache
from earkey.features.calibration.service import CalibrationService
from earkey.features.challenges import routes as challenge_routes
from earkey.features.challenges.long_poll import ChallengeWatcher
from earkey.features.enrollment import routes as enrollment_routes
from earkey.features.enrollment.service import EnrollmentService
from earkey.features.operations import routes as operations_routes
from earkey.features.operations.expiry import delete_expired_data
from earkey.features.policy import routes as policy_routes
from earkey.features.templates.service import TemplateService
from earkey.features.users import routes as user_routes
from earkey.features.users.erasure_log import log_pending_erasures
from earkey.features.verification import routes as verification_routes
from earkey.features.verification.service import VerificationService
from earkey.settings import Settings, load_settings
from earkey.storage.database import Database
from earkey.telemetry import configure_logs
from earkey.web.routes import mount_pages

# With Python's default of 5 ms, a background build would stall a request at each of the request's system calls.
_GIL_SWITCH_SECONDS = 0.0005
_AUTHENTICATED_ROUTES = (
    verification_routes,
    enrollment_routes,
    challenge_routes,
    policy_routes,
    calibration_routes,
    user_routes,
    auth_routes,
    audit_routes,
)


class _App(FastAPI):
    @override
    def openapi(self) -> dict[str, Any]:
        return self.openapi_schema or add_problem_schema(super().openapi())


def create_app(settings: Settings) -> FastAPI:
    """For a database that `open_database` has migrated."""
    app = _App(
        title="Earkey",
        version=version("earkey"),
        summary="Verify a person by a photo of the ear and the motion of the arm.",
        lifespan=_run_background_jobs,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # OpenTelemetry spans and logs would record request paths, which hold user ids.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(HANDLED_EXCEPTIONS, handle_exception),
    )
    database, ear_models, work_queue = (
        Database(settings),
        EarModels(settings.model_dir),
        WorkQueue(settings.max_pending),
    )
    engines = load_engines(ear_models)
    calibration_cache, templates = CalibrationCache(database, engines), TemplateService(database, ear_models)
    builder = CalibrationBuilder(database, engines, templates)

    state = app.state
    state.settings, state.database, state.ear_models = settings, database, ear_models
    state.work_queue, state.upload_budget = work_queue, UploadBudget()
    state.rate_limiter = RateLimiter(database, work_queue)
    state.challenge_watcher = ChallengeWatcher(database, work_queue)
    state.calibration_cache = calibration_cache
    state.calibration_service = CalibrationService(database, engines, calibration_cache, builder)
    state.enrollment_service = EnrollmentService(database, ear_models, calibration_cache, templates)
    state.verification_service = VerificationService(database, ear_models, calibration_cache, templates)

    for routes in _AUTHENTICATED_ROUTES:
        app.include_router(routes.router, responses=describe_problems(*AUTHENTICATED_STATUSES))
    app.include_router(operations_routes.router)
    mount_pages(app)
    app.add_middleware(RequestMiddleware, cors=CorsPolicy(database, work_queue), body_timeout=settings.body_timeout)
    return app


def create_worker_app() -> FastAPI:
    """The factory that each of uvicorn's workers calls."""
    limit_malloc_arenas()
    configure_logs()
    app = create_app(load_settings())
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    gc.freeze()  # Excludes the imported libraries from every later collection.
    return app


@asynccontextmanager
async def _run_background_jobs(app: FastAPI) -> AsyncIterator[None]:
    state, database = app.state, app.state.database
    scheduler = Scheduler(
        [
            Job("build", state.calibration_service.build_due_calibrations, 0.5),
            Job("erasure_log", partial(log_pending_erasures, database), 1),
            Job(
                "sweep",
                partial(delete_expired_data, database, state.calibration_service, state.settings.audit_days),
                60,
            ),
            Job("release", release_free_memory, 15),
        ]
    )
    if threading.current_thread() is threading.main_thread():
        _end_long_polls_on_signal(state.challenge_watcher)
    scheduler.start()
    yield
    scheduler.stop()
    state.work_queue.close()
    database.engine.dispose()


def _end_long_polls_on_signal(watcher: ChallengeWatcher) -> None:
    """uvicorn drains requests before the lifespan ends, so this wraps its signal handlers."""
    loop = asyncio.get_running_loop()
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def handle_signal(number: int, frame: object) -> None:
        loop.call_soon_threadsafe(watcher.close)
        handlers[number](number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, handle_signal)
