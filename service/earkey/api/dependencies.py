"""Access from routes to the objects that `create_app` stores in `app.state`."""

from typing import Annotated, Any

from fastapi import Depends, Request

from earkey.api.load_shedding import WorkQueue
from earkey.settings import Settings
from earkey.storage.database import Database


def inject_state(name: str) -> Any:
    async def get_state(request: Request) -> Any:
        return getattr(request.app.state, name)

    return Depends(get_state)


DatabaseDep = Annotated[Database, inject_state("database")]
SettingsDep = Annotated[Settings, inject_state("settings")]
WorkQueueDep = Annotated[WorkQueue, inject_state("work_queue")]
