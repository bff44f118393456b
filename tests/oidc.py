"""An OIDC provider on loopback that vouches for whoever it is told to."""

import contextlib
import http.server
import json
import threading
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwk, jwt


@contextlib.contextmanager
def provider(claims):
    """Yields the address of its metadata. Each sign-in gets what is in ``claims`` at that time."""
    key, asked = jwk.RSAKey.generate_key(2048, auto_kid=True), {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            if url.path == "/authorize":
                asked.update(parse_qsl(url.query))
                back = f"{asked['redirect_uri']}?{urlencode({'code': 'code', 'state': asked['state']})}"
                self.answer({}, 302, Location=back)
            elif url.path == "/keys":
                self.answer({"keys": [key.as_dict(private=False)]})
            else:
                ends = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
                self.answer({"issuer": issuer} | {name: f"{issuer}/{path}" for name, path in ends.items()})

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            now = int(time.time())
            body = {"iss": issuer, "sub": "1", "aud": asked["client_id"], "nonce": asked["nonce"]}
            token = jwt.encode(
                {"alg": "RS256", "kid": key.kid}, body | {"iat": now, "exp": now + 600} | claims, key
            )
            self.answer({"access_token": "token", "token_type": "Bearer", "id_token": token})

        def answer(self, body, status=200, **headers):
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = f"http://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{issuer}/.well-known/openid-configuration"
        server.shutdown()
