"""The connection between a browser's camera and a `Stream`, and what to say when there is none."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

import aioice.ice
import av
import cv2
import streamlit_webrtc.relay
import streamlit_webrtc.webrtc
from aiortc import MediaStreamTrack
from aiortc.contrib.media import MediaRelay
from streamlit_webrtc import webrtc_streamer
from streamlit_webrtc.process import VideoProcessTrack

from maskid.live.stream import Stream
from maskid.store.settings import Settings

_SIDE = 640


class _DrawnOnDemand(VideoProcessTrack):
    """Draws on the newest frame when the encoder is ready for one, away from the server's event loop.

    That loop reads one packet between callbacks, so a callback on it leaves a busy server's cameras seconds
    behind. The component's own thread would return each picture a frame late, and send some twice.
    """

    async def recv(self) -> av.VideoFrame:
        frame = await self.track.recv()
        drawn = await asyncio.to_thread(self.processor.recv, frame)
        drawn.pts, drawn.time_base = frame.pts, frame.time_base
        return drawn


class _NewestFrameRelay(MediaRelay):
    """The stock relay queues frames without limit for an encoder that falls behind. This one drops them."""

    def subscribe(self, track: MediaStreamTrack, buffered: bool = False) -> MediaStreamTrack:
        return track if isinstance(track, _DrawnOnDemand) else super().subscribe(track, buffered)


streamlit_webrtc.webrtc.VideoProcessTrack = _DrawnOnDemand  # type: ignore[misc]
streamlit_webrtc.relay.MediaRelay = _NewestFrameRelay  # type: ignore[misc]
# The connection is checked every 5 s, and an answer later than half a second counts as a failure. By default
# six in a row hang up, which a busy server reaches with the camera still there.
aioice.ice.CONSENT_FAILURES = 24


def is_secure(url: str) -> bool:
    """Whether browsers let a page at this address use the camera."""
    parts = urlsplit(url)
    host = parts.hostname or "localhost"
    if parts.scheme == "https":
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def ice_servers(settings: Settings) -> list[dict[str, str]]:
    """The relay in the settings. The list is given even if empty, or the component would use Google's."""
    login = {"username": settings.ice_user, "credential": settings.ice_password} if settings.ice_user else {}
    return [{"urls": settings.ice_server, **login}] if settings.ice_server else []


def player(stream: Stream) -> bool:
    """Show the video with its start button and camera picker. Returns whether the visitor has started it."""
    converter = av.video.reformatter.VideoReformatter()

    def annotate(frame: av.VideoFrame) -> av.VideoFrame:
        # Browsers change the size as the connection warms up. One size keeps tracks and lettering steady.
        scale = _SIDE / max(frame.width, frame.height)
        width, height = (2 * max(1, round(side * scale / 2)) for side in (frame.width, frame.height))
        rgb = cv2.resize(converter.reformat(frame, format="rgb24", threads=1).to_ndarray(), (width, height))
        yuv = cv2.cvtColor(stream.annotate(rgb), cv2.COLOR_RGB2YUV_I420)  # the encoder converts more slowly
        return av.VideoFrame.from_ndarray(yuv.astype("u1", copy=False), format="yuv420p")

    state = webrtc_streamer(
        "camera",
        rtc_configuration={"iceServers": ice_servers(stream.gallery.settings)},
        media_stream_constraints={
            "audio": False,
            "video": {"width": {"ideal": _SIDE}, "height": {"ideal": 480}, "frameRate": {"ideal": 30}},
        },
        video_frame_callback=annotate,
        async_processing=False,  # selects `_DrawnOnDemand`
        sendback_audio=False,
        media_toggle_controls=False,
        video_html_attrs={
            "autoPlay": True,
            "controls": False,
            "muted": True,
            "playsInline": True,
            "style": {"width": "100%", "borderRadius": "0.5rem"},
        },
        translations={
            "start": "Start camera",
            "stop": "Stop camera",
            "select_device": "Choose camera",
            "device_access_denied": "The browser refused the camera. Allow it beside the address bar.",
            "device_not_available": "No camera was found, or another program is using it.",
        },
    ).state
    return state.playing or state.signalling
