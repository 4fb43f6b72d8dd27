"""Finding a task's log in the data folder, or fetching it from its publisher."""

import hashlib
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from casecast.errors import InputError
from casecast.files import replacing
from casecast.log.read import read_log

PUBLISHER = "https://data.4tu.nl"
PAUSES = (1, 5)  # seconds before each further try
LARGEST_DOWNLOAD = 2**30

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    addresses: tuple[str, ...]  # "data set/file". Of several, the events tell the right one.
    events: int
    md5: str | None = None  # else the one that the publisher lists


class _ListedFile(BaseModel):
    uuid: str
    computed_md5: str | None = None
    supplied_md5: str | None = None


_MUNICIPALITIES = (
    "32b70553-0765-4808-b155-aa5319802c8a/d39e1365-e4b8-4cb8-83d3-0b01cbf6f8c2",
    "34216d8a-f054-46d4-bf03-d9352f90967e/68923819-b085-43be-abe2-e084a0f1381f",
    "d6741425-5f62-4a59-92c5-08bae64b4611/21b574ab-02ba-4dfb-badc-bb46ce0edc44",
    "372d0cad-3fb1-4627-8ea9-51a09923d331/d653a8ec-4cd1-4029-8b61-6cfde4f4a666",
    "6f35269e-4ce7-4bc4-9abb-b3cea04cad00/2c8d5827-3e08-471d-98e2-6ffdec92f958",
)
DOWNLOADS = {
    "bpic2011.xes.gz": Download(
        ("5ea5bb88-feaa-4e6f-a743-6460a755e05b/6f9640f9-0f1e-44d2-9495-ef9d1bd82218",), 150_291
    ),
    "bpic2012.xes.gz": Download(
        ("533f66a4-8911-4ac7-8612-1235d65d1f37/3276db7f-8bee-4f2b-88ee-92dbffb5a893",),
        262_200,
        "74c7ba9aba85bfcb181a22c9d565e5b5",
    ),
    "bpic2013_incidents.xes.gz": Download(
        ("0fc5c579-e544-4fab-9143-fab1f5192432/aa51ffbb-25fd-4b5a-b0b8-9aba659b7e8c",),
        65_533,
        "d4809bd55e3e1c15b017ab4e58228297",
    ),
    **{
        f"bpic2015_{number}.xes.gz": Download(_MUNICIPALITIES, events)
        for number, events in enumerate((52_217, 44_354, 59_681, 47_293, 59_083), 1)
    },
    "bpic2017.xes.gz": Download(
        ("34c3f44b-3101-4ea9-8281-e38905c68b8d/f3aec4f7-d52c-4217-82f4-57d719a8298c",), 1_202_267
    ),
}


def find_log(
    name: str,
    data: Path,
    fetched: Path,
    publisher: str | None,
    downloads: Mapping[str, Download] = DOWNLOADS,
) -> Path:
    """The file in `data` or in its `logs` folder; else in `fetched`, where downloads go."""
    for path in (data / name, data / "logs" / name):
        if path.is_file():
            return path
    remedy = f"Put it there as {name}."
    download = downloads.get(name, Download((), 0))
    for address in download.addresses:
        path = fetched / f"{address.rpartition('/')[2]}.xes"
        if not path.exists():
            if publisher is None:
                continue
            fetched.mkdir(parents=True, exist_ok=True)
            _fetch_with_retries(publisher.rstrip("/"), address, path, download.md5, remedy)
        try:
            events = len(read_log(path))
        except InputError:
            path.unlink()  # such as a page that says the site is down
            raise
        if events == download.events:
            return path
    if publisher and download.addresses:
        raise InputError(f"The publisher has no log of {download.events:,} events. {remedy}")
    raise InputError(f"The data folder lacks the log. {remedy}")


def _fetch_with_retries(site: str, address: str, path: Path, md5: str | None, remedy: str) -> None:
    for pause in (0, *PAUSES):
        time.sleep(pause)
        try:
            return _fetch(f"{site}/file/{address}", path, md5 or _listed_md5(site, address))
        except ValidationError:
            why = "the publisher's list of files is garbled"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            why = str(error).partition("\n")[0].rstrip(".")
    raise InputError(f"The data folder lacks the log, and fetching it failed: {why}. {remedy}")


def _listed_md5(site: str, address: str) -> str:
    data_set, _, file = address.partition("/")
    listing = httpx.get(f"{site}/v2/articles/{data_set}/files", follow_redirects=True, timeout=60)
    for it in TypeAdapter(list[_ListedFile]).validate_json(listing.raise_for_status().content):
        if it.uuid == file and (md5 := it.computed_md5 or it.supplied_md5):
            return md5
    raise httpx.HTTPError("the publisher lists no checksum for it")


def _fetch(url: str, path: Path, md5: str) -> None:
    """Write the file at `path` if it arrives whole, and else nothing."""
    logger.info("Fetching %s", url)
    with (
        httpx.stream("GET", url, follow_redirects=True, timeout=60) as response,
        replacing(path) as draft,
        draft.open("wb") as file,
    ):
        digest = hashlib.md5(usedforsecurity=False)
        for chunk in response.raise_for_status().iter_bytes():
            file.write(chunk)
            digest.update(chunk)
            if file.tell() > LARGEST_DOWNLOAD:
                raise InputError(f"{url} is over 1 GiB, more than any of these logs.")
        if digest.hexdigest() != md5:
            raise httpx.HTTPError(f"{url} fails its checksum")
