"""One streamed request through the openai SDK, which nothing else imports."""

import asyncio
import base64
import json
import re
import ssl
from collections.abc import Callable, Mapping
from urllib.parse import unquote, urlsplit

import httpx2
import openai

from reviewer.domain import encodable
from reviewer.domain.limits import MAX_REPLY_CHARACTERS, MAX_REQUEST_SECONDS
from reviewer.llm.connection import fetch_key, uses_proxy, verification
from reviewer.llm.failures import HaltError, ModelError, TransientError, UnreachableError
from reviewer.llm.providers import Endpoint
from reviewer.llm.refusals import busy_status, error_text, status_failure
from reviewer.llm.replies import Reply
from reviewer.llm.wire import Assembly
from reviewer.secrets.masking import mask

_CONNECT_SECONDS = 15


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self.reached = False  # Whether the server has answered at all.
        self._endpoint = endpoint
        self._keys = [endpoint.key]  # The last is in use. All are kept out of messages.
        self._working_key: str | None = None
        self._renewal = asyncio.Lock()
        # The SDK would send the ids in OPENAI_ORG_ID and OPENAI_PROJECT_ID to any server.
        ids = () if endpoint.host == "api.openai.com" else ("OpenAI-Organization", "OpenAI-Project")
        self._headers: dict[str, str | openai.Omit] = {**dict.fromkeys(ids, openai.omit), **endpoint.headers}
        if endpoint.key and "api-version" in endpoint.query:  # Azure's older API reads a bearer as a token, not a key.
            self._headers.setdefault("api-key", endpoint.key)
        try:
            verify = verification(endpoint)
            # Given no transport, the client sets up every proxy that is named, and fails on a SOCKS one.
            direct = None if uses_proxy(endpoint) else httpx2.AsyncHTTPTransport(verify=verify)
            self._client = openai.AsyncOpenAI(
                base_url=endpoint.url,
                default_query=endpoint.query,
                api_key=endpoint.key or "none",  # Given no key, the SDK takes OPENAI_API_KEY.
                max_retries=0,
                timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
                http_client=openai.DefaultAsyncHttpxClient(verify=verify, transport=direct),
            )
        except (OSError, ValueError, ImportError) as error:
            cure = "Check REVIEWER_CA_FILE, SSL_CERT_FILE and the proxy variables."
            raise HaltError(f"No connection can be set up: {self._safe(error)}. {cure}") from None

    async def close(self) -> None:
        await self._client.close()

    async def send(self, body: Mapping[str, object], on_chunk: Callable[[Assembly], None]) -> Reply:
        await self._renew_key(stale="")
        key = self._keys[-1]
        try:
            # The SDK's timeout is for each read, so keep-alives would hold it off for ever.
            async with asyncio.timeout(MAX_REQUEST_SECONDS):
                reply = await self._receive(body, on_chunk)
            self.reached, self._working_key = True, key
            return reply
        except TimeoutError:
            raise ModelError(f"No whole reply came within {MAX_REQUEST_SECONDS} seconds.") from None
        except openai.APIStatusError as error:
            self.reached = True
            has_expired = error.status_code in (401, 403) and (key == self._working_key or key != self._keys[-1])
            if has_expired and self._endpoint.key_command:
                await self._renew_key(stale=key)
                if key != self._keys[-1]:
                    return await self.send(body, on_chunk)
            said = self._safe(error_text(error.body))
            raise status_failure(error.status_code, said, error.response.headers, self._endpoint) from None
        except openai.APIConnectionError as error:
            raise self._connection_failure(error) from None
        except openai.APIError as error:
            raise self._reported(error.body) from None
        except (ValueError, RecursionError):
            raise TransientError("The server's answer is not a chat completion. Check REVIEWER_BASE_URL.") from None

    async def _renew_key(self, stale: str) -> None:
        """Runs the key's command, unless another request has just done so."""
        if command := self._endpoint.key_command:
            async with self._renewal:
                if self._keys[-1] == stale:
                    self._keys.append(await asyncio.to_thread(fetch_key, command))
                    self._client.api_key = self._keys[-1]

    async def _receive(self, body: Mapping[str, object], on_chunk: Callable[[Assembly], None]) -> Reply:
        # Plain dicts: the SDK's own types are slow to import and to build, and check nothing.
        stream = await self._client.post(
            "/chat/completions",
            body=body,
            cast_to=object,
            options={"headers": self._headers},
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        assembly = Assembly()
        async with stream:
            if any(kind in stream.response.headers.get("content-type", "") for kind in ("/json", "/html")):
                assembly.add(await self._whole(stream))
            else:
                async for chunk in stream:
                    assembly.add(chunk)
                    on_chunk(assembly)
        return assembly.reply()

    async def _whole(self, stream: openai.AsyncStream[object]) -> object:
        """What a server sent in place of a stream: a completion, an error object or a page."""
        data = bytearray()
        try:
            async for piece in stream.response.aiter_bytes():
                data += piece
                if len(data) > 6 * MAX_REPLY_CHARACTERS:  # JSON takes up to six bytes a character.
                    raise ModelError(f"The reply is over the limit of {MAX_REPLY_CHARACTERS:,} characters.")
        except httpx2.RequestError as error:
            raise TransientError(f"The reply broke off: {self._safe(error)}.") from None
        whole = json.loads(data)
        if isinstance(whole, dict) and whole.get("error"):
            raise self._reported(whole["error"])
        return whole

    def _connection_failure(self, error: BaseException) -> ModelError:
        causes = [error]
        while cause := causes[-1].__cause__ or causes[-1].__context__:
            causes.append(cause)
        host = self._endpoint.host
        detail = self._safe(next(str(cause) for cause in reversed(causes) if str(cause)))
        if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes) or "CERTIFICATE" in detail.upper():
            return HaltError(f"The certificate of {host} is not trusted: {detail}. Set REVIEWER_CA_FILE to its CA.")
        if not isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return TransientError(f"The connection to {host} broke: {detail}.")
        if uses_proxy(self._endpoint):
            cure = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
            return UnreachableError(f"{host} cannot be reached through the proxy: {detail}. {cure}")
        return UnreachableError(f"{host} cannot be reached: {detail}. Check REVIEWER_BASE_URL and the network.")

    def _reported(self, body: object) -> ModelError:
        """Returns the failure for an error that came under status 200."""
        said = self._safe(error_text(body))
        if status := busy_status(body):
            return status_failure(status, said, {}, self._endpoint)
        return TransientError(f"The server reported an error: {said}")

    def _safe(self, said: object) -> str:
        """Servers quote the credentials that they refuse."""
        text, url = str(said)[:10_000], urlsplit(self._endpoint.url)
        login = unquote(f"{url.username or ''}:{url.password or ''}")
        password = url.password or url.username or ""  # A user name that stands alone is a token.
        passwords = (password, unquote(password))
        sent = (*self._keys, *self._endpoint.headers.values(), base64.b64encode(login.encode()).decode())
        for secret in sorted((*sent, *passwords), key=len, reverse=True):
            if len(secret) > 5:
                text = text.replace(secret, "***")
            elif secret and secret in passwords:  # So short that it may also be part of a word.
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return " ".join(mask(encodable(text)).split())[:600]
