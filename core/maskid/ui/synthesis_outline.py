"""A picture with an outline whose points can be dragged, or moved with the arrow keys."""

import base64

import numpy as np
import streamlit as st

from maskid.arrays import Floats, Image
from maskid.masks.outline import POINT_NAMES
from maskid.media.images import encode_jpeg

_CSS = """
svg { display: block; width: 100%; max-width: 520px; border-radius: 0.5rem; user-select: none; }
polygon { fill: none; stroke: #ffe046; stroke-width: 2; filter: drop-shadow(0 0 1px black); }
circle { fill: white; stroke: #0006; stroke-width: 16; paint-order: stroke;
  cursor: grab; touch-action: none; }
circle:focus { outline: none; fill: black; stroke: #ffe046; }
"""
_JS = """
export default function ({ data, parentElement, setStateValue }) {
  const svg = parentElement.querySelector("svg");
  if (svg.dataset.shows === data.key) return;  // a rerun must not interrupt a drag or take the focus
  svg.dataset.shows = data.key;
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${data.side} ${data.side}`);
  const add = (tag, attributes) => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  add("image", { href: data.picture, width: data.side, height: data.side });
  const points = data.points.map((point) => [...point]);
  const edge = add("polygon", {});
  const report = () => setStateValue("points", points.map((point) => [...point]));
  const steps = { ArrowLeft: [-3, 0], ArrowRight: [3, 0], ArrowUp: [0, -3], ArrowDown: [0, 3] };
  points.forEach((point, index) => {
    const handle = add("circle", { r: 6, tabindex: 0, role: "button", "aria-label": data.names[index] });
    handle.appendChild(add("title", {})).textContent = data.names[index];
    const move = (...to) => {
      to.forEach((value, axis) => (point[axis] = Math.min(Math.max(value, 0), data.side - 1)));
      handle.setAttribute("cx", point[0]);
      handle.setAttribute("cy", point[1]);
      edge.setAttribute("points", points.join(" "));
    };
    move(...point);
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      move(at.x, at.y);
    };
    handle.onpointerup = report;
    handle.onkeydown = (event) => {
      if (!steps[event.key]) return;
      event.preventDefault();
      move(point[0] + steps[event.key][0], point[1] + steps[event.key][1]);
    };
    handle.onkeyup = (event) => steps[event.key] && report();
  });
}
"""
_editor = st.components.v2.component(
    "outline_editor", html='<svg role="group" aria-label="Outline of the mask"></svg>', css=_CSS, js=_JS
)


def edit_outline(picture: Image, outline: Floats, key: str) -> Floats:
    """Show a square picture with a (14, 2) outline, and return the outline as the user has left it."""
    points = (st.session_state.get(key) or {}).get("points") or outline.tolist()
    data = {
        "key": key,
        "picture": "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(picture, 90)).decode(),
        "side": len(picture),
        "points": points,
        "names": POINT_NAMES,
    }
    _editor(key=key, data=data, on_points_change=lambda: None)
    return np.array(points, float)
