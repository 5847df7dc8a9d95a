"""Operator settings, read from `EARKEY_*` environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from earkey.errors import EarkeyError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EARKEY_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("earkey-data")
    database_url: SecretStr | None = None
    master_key: SecretStr | None = None
    next_master_key: SecretStr | None = None
    model_dir: Path | None = None
    public_url: str | None = None
    metrics_token: SecretStr | None = None
    max_pending: int = Field(64, ge=1)
    body_timeout: float = Field(20, gt=0)
    audit_days: int = Field(1095, ge=1)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        messages = (f"EARKEY_{str(issue['loc'][0]).upper()}: {issue['msg']}." for issue in error.errors())
        raise EarkeyError("invalid_setting", " ".join(messages)) from None
