"""One streamed request through the openai SDK, which nothing else imports."""

import asyncio
import base64
import json
import re
import ssl
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai

from reviewer.domain import encodable
from reviewer.domain.limits import MAX_REPLY_CHARACTERS, MAX_REQUEST_SECONDS
from reviewer.llm.failures import HaltError, ModelError, TransientError, UnreachableError, status_failure
from reviewer.llm.providers import Endpoint
from reviewer.llm.replies import Reply
from reviewer.llm.wire import Assembly
from reviewer.secrets.masking import mask

_CONNECT_SECONDS = 15


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # The SDK would send the ids in OPENAI_ORG_ID and OPENAI_PROJECT_ID to any server.
        ids = () if endpoint.host == "api.openai.com" else ("OpenAI-Organization", "OpenAI-Project")
        self._headers: dict[str, str | openai.Omit] = {**dict.fromkeys(ids, openai.omit), **endpoint.headers}
        try:
            verify = ssl.create_default_context(cafile=endpoint.ca_file) if endpoint.ca_file else True
            self._client = openai.AsyncOpenAI(
                base_url=endpoint.url,
                api_key=endpoint.key or "none",  # Given no key, the SDK takes OPENAI_API_KEY.
                max_retries=0,
                timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
                http_client=openai.DefaultAsyncHttpxClient(verify=verify),
            )
        except (OSError, ValueError, ImportError) as error:
            cure = "Check REVIEWER_CA_FILE, SSL_CERT_FILE and the proxy variables."
            raise HaltError(f"No connection can be set up: {self._safe(error)}. {cure}") from None

    async def close(self) -> None:
        await self._client.close()

    async def send(self, body: Mapping[str, object], on_chunk: Callable[[Assembly], None]) -> Reply:
        try:
            # The SDK's timeout is for each read, so keep-alives would hold it off for ever.
            async with asyncio.timeout(MAX_REQUEST_SECONDS):
                return await self._receive(body, on_chunk)
        except TimeoutError:
            raise ModelError(f"No whole reply came within {MAX_REQUEST_SECONDS} seconds.") from None
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            said, seconds = self._said(error.body), int(wait) if wait.isdecimal() else 0
            raise status_failure(error.status_code, said, self._endpoint.key_variable, seconds) from None
        except openai.APIConnectionError as error:
            raise self._connection_failure(error) from None
        except openai.APIError as error:
            raise TransientError(f"The server reported an error: {self._said(error.body)}") from None
        except (ValueError, RecursionError):
            raise TransientError("The server's answer is no chat completion. Check REVIEWER_BASE_URL.") from None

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
            raise TransientError(f"The server reported an error: {self._said(whole['error'])}")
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
        if getproxies().keys() & {"all", self._endpoint.url.partition(":")[0]} and not proxy_bypass(host):
            cure = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
            return UnreachableError(f"{host} cannot be reached through the proxy: {detail}. {cure}")
        return UnreachableError(f"{host} cannot be reached: {detail}. Check REVIEWER_BASE_URL and the network.")

    def _said(self, body: Any) -> str:
        if isinstance(body, dict) and "message" in body:
            labels = dict.fromkeys(body[key] for key in ("param", "code", "type") if isinstance(body.get(key), str))
            body = f"{body['message']} ({', '.join(labels)})" if labels else body["message"]
        return self._safe(body or "no reason was given")

    def _safe(self, said: object) -> str:
        """Servers quote the credentials that they refuse."""
        text, url = str(said)[:10_000], urlsplit(self._endpoint.url)
        login = unquote(f"{url.username or ''}:{url.password or ''}")
        password = url.password or url.username or ""  # A user name that stands alone is a token.
        passwords = (password, unquote(password))
        sent = (self._endpoint.key, *self._endpoint.headers.values(), base64.b64encode(login.encode()).decode())
        for secret in sorted((*sent, *passwords), key=len, reverse=True):
            if len(secret) > 5:
                text = text.replace(secret, "***")
            elif secret and secret in passwords:  # So short that it may also be part of a word.
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return " ".join(mask(encodable(text)).split())[:400]
