import subprocess
import sys

import cv2
import numpy as np
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from earkey.errors import EarkeyError
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_photo


def write_private_key(path, curve):
    key = ec.generate_private_key(curve)
    path.write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return path


def test_verify_exit_status_reports_outcome(sqlite_tenant, invoke_json, write_samples):
    def verify(user_id, seed):
        options = ("--url", sqlite_tenant.server.url, "--api-key", sqlite_tenant.key)
        return sqlite_tenant.server.run_command("verify", user_id, *write_samples(seed, 9), *options)

    assert invoke_json("enroll", "u1", "--consent", "c", *write_samples(GENUINE_SEED, *range(5)))["ears"] == 5
    genuine, impostor, unknown = verify("u1", GENUINE_SEED), verify("u1", IMPOSTOR_SEED), verify("nobody", GENUINE_SEED)
    assert (genuine.returncode, impostor.returncode, unknown.returncode) == (0, 1, 2)
    assert "below_threshold" in impostor.stdout and unknown.stderr.endswith("(unknown_user)\n")


def test_verify_imports_no_heavy_library(sqlite_tenant, write_samples):
    sqlite_tenant.enroll()
    options = ("--url", sqlite_tenant.server.url, "--api-key", sqlite_tenant.key, *write_samples(GENUINE_SEED, 9))
    command = [sys.executable, "-X", "importtime", "-m", "earkey", "verify", "u1", *options]
    process = subprocess.run(command, env=sqlite_tenant.server.environment, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "httpx" in modules and {"numpy", "cv2", "rich", "pygments", "cryptography"}.isdisjoint(modules)


def test_verify_uses_best_video_frame(sqlite_tenant, invoke, write_samples, tmp_path):
    sqlite_tenant.enroll()
    frame = cv2.imdecode(np.frombuffer(make_photo(GENUINE_SEED, 9), np.uint8), cv2.IMREAD_COLOR)
    video = cv2.VideoWriter(str(path := tmp_path / "ear.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (480, 640))
    for index in range(12):
        video.write(frame if index in (2, 3) else np.zeros_like(frame))
    video.release()
    _, gesture_option = write_samples(GENUINE_SEED, 9)
    assert invoke("verify", "u1", "--ear", path, gesture_option).exit_code == 0


def test_any_profile_names_matched_profile(sqlite_tenant, invoke_json, write_samples):
    sqlite_tenant.enroll(seed=IMPOSTOR_SEED)
    sqlite_tenant.enroll(profile="left")
    result = invoke_json("verify", "u1", "--any-profile", *write_samples(GENUINE_SEED, 9))
    assert (result["decision"], result["profile"]) == ("accept", "left")


def test_device_key_binds_profile_and_signs(sqlite_tenant, invoke, invoke_json, write_samples, tmp_path):
    key, other_key = (write_private_key(tmp_path / name, ec.SECP256R1()) for name in ("key.pem", "other.pem"))
    enrolled = invoke_json("enroll", "u1", "--consent=c", "--device-key", key, *write_samples(GENUINE_SEED, *range(5)))
    assert enrolled["device_bound"]
    token = sqlite_tenant.client.create_challenge("u1", "verify").token
    with pytest.raises(EarkeyError, match="invalid_signature"):
        invoke("verify", "--device-key", other_key, *write_samples(GENUINE_SEED, 9), api_key=token)
    assert invoke("verify", "--device-key", key, *write_samples(GENUINE_SEED, 9), api_key=token).exit_code == 0


def test_invalid_device_key_file_is_named(invoke, tmp_path):
    (text_file := tmp_path / "notes.txt").write_text("not a key")
    for path in (text_file, write_private_key(tmp_path / "p384.pem", ec.SECP384R1())):
        with pytest.raises(EarkeyError, match=f"{path.name}: Expected .* P-256"):
            invoke("enroll", "u1", "--device-key", path)
