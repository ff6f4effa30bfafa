"""Fit, score and certify from Python. NumPy is imported only by the calls that need it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from limen.core.errors import LimenError
from limen.document import certificate as certificates
from limen.document.addressed import check_address, check_schema, read_object, typed
from limen.document.certificate import Certificate, ComparisonCertificate, certificate_of
from limen.document.comparison import SCHEMA as COMPARISON_SCHEMA
from limen.document.comparison import Comparison
from limen.document.model import FitOptions, Model, read_model
from limen.document.ruling import Ruling, ScoreOptions
from limen.identity.store import Store, read_store

Place = str | PathLike[str]


def fit(
    archives: Iterable[Place],
    *,
    candidates: Sequence[str] | None = None,
    sidecars: Place | None = None,
    corpus: Place | None = None,
    **options: Any,
) -> Model:
    """Fit and calibrate a detector on labelled archives.

    Args:
        archives: archive files, or folders of them.
        candidates: the routes. By default, those that the sidecars declare.
        sidecars: the folder of the sidecars, if they are not beside the archives.
        corpus: the folder of a manifest that pins the archives, and gives the corpus its id.
        options: fields of `FitOptions`.
    """
    from limen.identity.corpus import corpus_id
    from limen.identity.fitting import checked, fit_model
    from limen.readers.archive import find_archives
    from limen.readers.sidecar import read_declared

    chosen = checked(FitOptions(**options))
    given = [archives] if isinstance(archives, str | PathLike) else archives
    declared = [
        read_declared(path, _path(sidecars), candidates or ())
        for path in find_archives(map(Path, given))
    ]
    identity = corpus_id([one.archive for one in declared], _path(corpus))
    return fit_model(declared, candidates, identity, chosen)


def score(
    archive: Place, model: Model | Place, *, sidecars: Place | None = None, **options: Any
) -> Ruling:
    """Rule on one archive, without recording it. `options` are fields of `ScoreOptions`."""
    from limen.identity.judging import rule
    from limen.readers.sidecar import read_declared

    fitted = model if isinstance(model, Model) else read_model(Path(model))
    declared = read_declared(Path(archive), _path(sidecars), fitted.candidate_set.routes)
    return rule(fitted, declared, ScoreOptions(**options))


def certify(ruling_id: str, rulings: Place) -> Certificate | ComparisonCertificate:
    """The certificate of a stored ruling that nothing has superseded."""
    return certificate_of(stored_ruling(read_store(Path(rulings)), ruling_id))


def stored_ruling(store: Store, ruling_id: str) -> Ruling | Comparison:
    entry = store.current(ruling_id)
    check_schema(entry.body, ["ruling/v1", "ruling/v2", COMPARISON_SCHEMA], "ruling", store.path)
    if entry.schema == COMPARISON_SCHEMA:
        return typed(entry.body, Comparison, store.path, entry.line)
    return typed(entry.body, Ruling, store.path, entry.line)


def certified_ruling(store: Store, certificate: Place) -> Ruling | Comparison:
    """The ruling behind a certificate file, provided that it gives exactly that certificate."""
    path = Path(certificate)
    tree = read_object(path, "certificate")
    check_schema(tree, certificates.SCHEMAS, "certificate", path)
    check_address(tree, certificates.PREFIX, "certificate_id", path)
    ruling = stored_ruling(store, str(tree.get("ruling_id")))
    if certificate_of(ruling).certificate_id != tree["certificate_id"]:
        cause = f"this does not say what ruling {ruling.ruling_id} says"
        raise LimenError(cause, "Make it again with `punchmark certify --ruling`.", path)
    return ruling


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place)
