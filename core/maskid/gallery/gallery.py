"""`Gallery`, the front door of the library."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskid import config
from maskid.faces.face import Face
from maskid.gallery import intake
from maskid.gallery.doubts import flag_doubts
from maskid.gallery.enrolment import Outcome, Submission
from maskid.gallery.identifier import Identification, Identifier
from maskid.gallery.memory import Memory
from maskid.matching.calibration import Calibration
from maskid.matching.descriptors import Descriptor
from maskid.matching.methods import Voting
from maskid.media.archives import unpacked
from maskid.media.images import Picture, as_rgb, encode_png
from maskid.models.catalogue import DEFAULT_PACK
from maskid.models.pack import Pack, load_pack
from maskid.names import check_name
from maskid.progress import Progress, silent
from maskid.store import people, runs, settings
from maskid.store.database import Database
from maskid.store.people import Person, Photo
from maskid.store.settings import Settings


class Gallery:
    """Enrolled people, and recognition of them. It sees what other programs change, and is thread-safe.

    Parameters
    ----------
    data : the store's folder, or an open store. The default is ``MASKID_DATA``, else a standard place.
    models : a pack's name or folder. The default is ``MASKID_MODELS``, else the store's choice.
    method, false_alarm_rate, voting : override the stored settings, for this object only.
    progress : told of downloads and of re-embedding after a change of pack or method.
    """

    def __init__(
        self,
        data: str | Path | Database | None = None,
        models: str | Path | None = None,
        *,
        method: str | None = None,
        false_alarm_rate: float | None = None,
        voting: Voting | None = None,
        progress: Progress = silent,
    ) -> None:
        self._overrides: dict[str, Any] = {}
        self.db = (
            data
            if isinstance(data, Database)
            else Database(Path(data or config.data_dir()).expanduser().resolve())
        )
        self._models, self._progress = models or config.models(), progress
        self._saved: tuple[str, Settings] | None = None
        self.override(method=method, false_alarm_rate=false_alarm_rate, voting=voting)

    @property
    def settings(self) -> Settings:
        """The settings in force. Reading them is cheap."""
        stamp, saved = self.db.stamp(), self._saved
        if saved is None or saved[0] != stamp:
            self._saved = saved = stamp, settings.load(self.db)
        models = str(self._models or saved[1].models or DEFAULT_PACK)
        return replace(saved[1], models=models, **self._overrides)

    def configure(self, **changes: Any) -> None:
        """Store new values for fields of `Settings`."""
        settings.change(self.db, **changes)

    def override(self, **changes: Any) -> None:
        """Like `configure`, but for this object only. Values that are None are ignored."""
        overrides = self._overrides | {field: value for field, value in changes.items() if value is not None}
        Settings(**overrides)
        self._overrides, self._memory = overrides, Memory(self.db, lambda: self.settings)

    def use_pack(self, source: str | Path, progress: Progress | None = None) -> None:
        """Load a pack, re-embed the gallery with it, and only then remember it as the choice."""
        chosen = load_pack(source, progress or self._progress).source
        method = self.settings.method
        if method == "uln" and not load_pack(chosen).recogniser.has_upper:
            method = "default"
        Gallery(self.db, chosen, method=method).current(progress or self._progress)
        self._models = None
        self.configure(models=chosen, method=method)

    @property
    def pack(self) -> Pack:
        return load_pack(str(self.settings.models), self._progress)

    def current(self, progress: Progress | None = None) -> Identifier:
        """The pipeline as of now. Cheap when nothing has changed; re-embeds if the pack or method has."""
        return self._memory.current(progress or self._progress)

    def apply_calibration(self, vector_space: str, calibration: Calibration | None) -> None:
        """Use a calibration measured on one's own photos; None goes back to the reference."""
        with self.db.transaction():
            self.db.put(f"calibration {vector_space}", calibration.to_json() if calibration else "")
            self.db.announce()

    def applied_calibrations(self) -> list[str]:
        """The vector spaces that `apply_calibration` is in force for."""
        return self.db.keys("calibration ")

    def identify(self, photo: Picture) -> list[Identification]:
        """Every face in a photo (a path, a file's bytes or RGB pixels), largest first."""
        return self.current().identify(as_rgb(photo))

    def enroll(self, name: str, *photos: Picture, face: int | None = None) -> list[Outcome]:
        """Add photos or short videos of a person. ``face`` picks one, counting from 0 and the largest."""
        submissions = [
            Submission(name, str(photo), Path(photo), face)
            if isinstance(photo, str | Path)
            else Submission(
                name, "photo", photo if isinstance(photo, bytes) else encode_png(as_rgb(photo)), face
            )
            for photo in photos
        ]
        return self.enroll_all(submissions)

    def enroll_folder(
        self, folder: str | Path, progress: Progress | None = None, short_labels: bool = False
    ) -> list[Outcome]:
        """Add everyone in a folder, or a zip of one, that has a subfolder for each person.

        Outcomes are labelled with each file's path or, with ``short_labels``, the part inside the folder.
        """
        folder = Path(folder)
        if folder.is_file() and folder.suffix.lower() == ".zip":
            with unpacked(folder) as scratch:
                return self.enroll_folder(scratch, progress, short_labels=True)
        submissions, loose = intake.survey(folder, short_labels)
        return self.enroll_all(submissions, progress) + loose

    def enroll_all(
        self, submissions: Sequence[Submission], progress: Progress | None = None
    ) -> list[Outcome]:
        """Add files under their names. One that cannot be used is refused, and the rest go on."""
        describer = self.current(progress).describer
        if settings.load(self.db).models is None:
            self.configure(models=describer.pack.source)
        outcomes = intake.take_in(self.db, describer, submissions, progress or self._progress)
        return intake.with_warnings(self.db, self.current(progress), outcomes)

    def enroll_face(self, name: str, face: Face, label: str = "camera") -> Outcome:
        """Add a face that has been found already, such as one in front of the camera."""
        return self.enroll_all([Submission(check_name(name), label, face)])[0]

    def people(self, search: str = "") -> list[Person]:
        """Everyone, or those whose names contain ``search``."""
        return people.search(self.db, search)

    def photos(self, name: str) -> list[Photo]:
        return people.photos_of(self.db, people.require(self.db, name))

    def nearest_photo(self, person: int, probe: Descriptor) -> int | None:
        """The number of the person's photo that is most like a face."""
        rows = people.descriptors_of(self.db, self.current().describer.space, [person])
        scores = {photo: probe.cosine(Descriptor.from_bytes(data)) for photo, _, data in rows}
        return max(scores, key=scores.__getitem__, default=None)

    def rename(self, name: str, new_name: str) -> None:
        people.rename(self.db, name, new_name)

    def merge(self, name: str, into: str) -> None:
        """Give all of one person's photos and sightings to another."""
        people.merge(self.db, name, into)
        self._recheck([people.require(self.db, into)])

    def move_photo(self, photo: int, name: str) -> None:
        """Give a misfiled photo to another enrolled person."""
        owners = [*people.owners(self.db, [photo]), people.require(self.db, name)]
        people.move_photo(self.db, photo, name)
        self._recheck(owners)

    def delete_photo(self, photo: int) -> None:
        """Delete a photo and, if it is their last, its person."""
        owners = people.owners(self.db, [photo])
        people.delete_photos(self.db, [photo])
        self._recheck(owners)

    def forget(self, name: str) -> None:
        """Remove a person's name, photos, vectors and sightings from the bytes on disk."""
        with self.db.transaction():
            person = people.require(self.db, name)
            runs.forget(self.db, name, [digest for _, digest in people.digests(self.db, [name])])
            people.delete_person(self.db, person)
        self.db.settle()

    def _recheck(self, owners: Sequence[int]) -> None:
        self.db.settle()
        flag_doubts(self.db, self.current(), owners)
