"""Sample quality and liveness, without a user."""

from earkey.api.multipart import Upload
from earkey.biometrics.ear.acquisition import read_ear
from earkey.biometrics.ear.models import EarModels
from earkey.biometrics.enrollment import MAX_SAMPLES
from earkey.biometrics.gesture.acquisition import read_gesture
from earkey.errors import EarkeyError, UnusableSample
from earkey.features.policy.schemas import Policy
from earkey.features.verification.liveness import assess_liveness
from earkey.features.verification.schemas import SampleQuality, SampleReport


def check_samples(ear_models: EarModels, policy: Policy, upload: Upload) -> SampleReport:
    photos, documents = (upload.get_parts(name, max_count=MAX_SAMPLES) for name in ("ear", "gesture"))
    if not photos and not documents:
        raise EarkeyError("missing_part", "Send at least one `ear` or `gesture` part.", part="ear")
    ears, ear_results, gesture_results = [], [], []
    for photo in photos:
        try:
            ears.append(read_ear(ear_models, photo, checked=policy.check_ear))
            ear_results.append(SampleQuality(usable=True, quality=ears[-1].quality))
        except UnusableSample as error:
            ear_results.append(_describe_failure(error))
    for document in documents:
        try:
            read_gesture(document)
            gesture_results.append(SampleQuality(usable=True))
        except UnusableSample as error:
            gesture_results.append(_describe_failure(error))
    return SampleReport(
        usable=all(result.usable for result in ear_results + gesture_results),
        ears=ear_results,
        gestures=gesture_results,
        # Without a usable photo, nothing shows that the photos belong to the clip.
        liveness=assess_liveness(upload, ears, "off" if photos and not ears else "report"),
    )


def _describe_failure(error: UnusableSample) -> SampleQuality:
    return SampleQuality(usable=False, code=error.code, detail=error.detail)
