"""Blobs in Azure Blob Storage."""

from concurrent.futures import ThreadPoolExecutor

from azure.core.credentials import TokenCredential
from azure.core.exceptions import HttpResponseError
from azure.storage.blob import ContainerClient, LinearRetry

from shared.stores.azure_problems import AzureService
from shared.stores.limits import check_key, check_prefix
from shared.stores.transport import pooled_transport

_DELETE_THREADS = 8


class AzureBlobStore:
    def __init__(self, account_url: str, container: str, credential: TokenCredential | str) -> None:
        self._service = AzureService(
            name="Blob Storage",
            url_setting="CLEARHEAD_BLOB_URL",
            container=container,
            role="Storage Blob Data Contributor",
            bad_request_remedy="Check CLEARHEAD_BLOB_URL and CLEARHEAD_BLOB_CONTAINER, and that no lease or "
            "immutability policy holds the blobs.",
        )
        self._container = ContainerClient(
            account_url,
            container,
            credential,
            # The SDK's first retry would wait 15 s, with a caller on the line.
            retry_policy=LinearRetry(backoff=1, random_jitter_range=1, retry_total=2),
            transport=pooled_transport(),
        )

    def create(self, key: str, content: bytes) -> bool:
        with self._service.problems():
            try:
                self._container.upload_blob(check_key(key), content, overwrite=False)
            except HttpResponseError as error:
                _raise_unless(error, "BlobAlreadyExists")
                return False
            return True

    def read(self, key: str) -> bytes | None:
        with self._service.problems():
            try:
                return self._container.download_blob(check_key(key)).readall()
            except HttpResponseError as error:
                _raise_unless(error, "BlobNotFound")
                return None

    def keys(self, prefix: str) -> list[str]:
        with self._service.problems():
            return sorted(self._container.list_blob_names(name_starts_with=check_prefix(prefix)))

    def remove(self, key: str) -> None:
        with self._service.problems():
            try:
                self._container.delete_blob(check_key(key), delete_snapshots="include")
            except HttpResponseError as error:
                _raise_unless(error, "BlobNotFound")

    def delete(self, prefix: str) -> None:
        with ThreadPoolExecutor(_DELETE_THREADS) as threads:
            list(threads.map(self.remove, self.keys(prefix)))


def _raise_unless(error: HttpResponseError, expected_code: str) -> None:
    # By code, not by status: a missing container is also a 404, and must not pass for a missing blob.
    if getattr(error, "error_code", None) != expected_code:
        raise error
