"""Dataset directories of empty files, for tests that read no sample."""

AMI_PHOTOS = ["back.jpg", "down.jpg", "front.jpg", "left.jpg", "right.jpg", "up.jpg", "zoom.jpg"]
BU_PHOTOS = ["1-free.jpg", "2-free.jpg", "3-shield.jpg", "4-shield.jpg"]
TEN_GESTURES = [f"1-{index}.json" for index in range(10)]


def create_layout(directory, subject_names, file_names):
    for subject_name in subject_names:
        for file_name in file_names:
            path = directory / subject_name / file_name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    return directory


def make_subject_names(count):
    return [f"{index:03}" for index in range(count)]


def get_names(items):
    return [item.name for item in items]
