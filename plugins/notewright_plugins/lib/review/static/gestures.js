// The mouse, the wheel and fingers on the roll, as taps, drags and pinches.

import { clamp } from "./numbers.js";

/** @import { Lane, View } from "./view.js" */

/**
 * @typedef {object} Point
 * @property {number} x
 * @property {number} y
 * @property {number} time
 * @property {number} pitch
 * @property {Lane} lane
 * @property {PointerEvent} event
 *
 * @typedef {object} Drag
 * @property {(point: Point) => void} move
 * @property {() => void} [finish] It is not called if the drag is given up.
 *
 * @typedef {object} Handlers
 * @property {(point: Point) => Drag | null} grab what a drag from there does; with null it moves the view
 * @property {(point: Point, again: boolean) => void} tap
 * @property {(point: Point) => void} hover
 * @property {() => void} settle called when a drag is over
 */

const [MOUSE_SLOP, FINGER_SLOP, LEAST_PINCH] = [4, 9, 50];
const DOUBLE_TAP_MS = 400;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 * @param {Handlers} handlers
 */
export function listenForGestures(canvas, view, handlers) {
  /** @type {Map<number, Point>} */
  const fingers = new Map();
  /** @type {{from: Point, drag: Drag | null} | null} */
  let press = null;
  /** @type {Point | null} */
  let lastTap = null;

  /** @type {(event: PointerEvent) => Point} */
  function pointOf(event) {
    const [x, y] = [event.offsetX, event.offsetY];
    return { x, y, time: view.timeAt(x), pitch: view.pitchAt(y), lane: view.laneAt(x, y), event };
  }

  function giveUp() {
    press = null;
    handlers.settle();
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, pointOf(event));
    if (fingers.size === 1) press = { from: pointOf(event), drag: null };
    else giveUp();
  };
  canvas.onpointermove = (event) => {
    const [point, before] = [pointOf(event), fingers.get(event.pointerId)];
    if (!before) return handlers.hover(point);
    fingers.set(event.pointerId, point);
    const other = [...fingers.values()].find((finger) => finger !== point);
    if (other) return pinch(view, before, point, other);
    if (!press || (!press.drag && isNear(press.from, point))) return;
    press.drag ??= handlers.grab(press.from) ?? pan(view, press.from);
    press.drag.move(point);
  };
  canvas.onpointerup = (event) => {
    if (press?.drag) press.drag.finish?.();
    else if (press) {
      const point = pointOf(event);
      const soon = lastTap && event.timeStamp - lastTap.event.timeStamp < DOUBLE_TAP_MS;
      const again = Boolean(soon && lastTap && isNear(lastTap, point, 2));
      handlers.tap(point, again);
      lastTap = again ? null : point;
    }
  };
  canvas.onlostpointercapture = (event) => {
    fingers.delete(event.pointerId);
    giveUp();
  };
  addEventListener("keydown", (event) => event.key === "Escape" && press && giveUp());
  canvas.onwheel = (event) => {
    event.preventDefault();
    const factor = 1.01 ** -clamp(event.deltaY, -30, 30);
    const zooms = event.ctrlKey || event.metaKey;
    if (view.laneAt(event.offsetX, event.offsetY) === "keyboard" || event.altKey) {
      if (zooms) view.zoomPitches(factor, view.pitchAt(event.offsetY));
      else view.showPitches(view.low - clamp(event.deltaY / view.row, -3, 3));
    } else if (zooms) view.zoom(factor, view.timeAt(event.offsetX));
    else view.show(view.start + (event.deltaX + event.deltaY) * view.pixel);
  };
}

/** @type {(from: Point, to: Point, slops?: number) => boolean} */
function isNear(from, to, slops = 1) {
  const slop = to.event.pointerType === "touch" ? FINGER_SLOP : MOUSE_SLOP;
  return Math.hypot(to.x - from.x, to.y - from.y) <= slops * slop;
}

/**
 * A drag that sets out sideways keeps the pitches where they are.
 * @type {(view: View, from: Point) => Drag}
 */
function pan(view, from) {
  const { start, low } = view;
  /** @type {boolean | undefined} */
  let upright;
  return {
    move({ x, y }) {
      upright ??= Math.abs(y - from.y) > Math.abs(x - from.x);
      view.show(start - (x - from.x) * view.pixel);
      if (upright) view.showPitches(low + (y - from.y) / view.row);
    },
  };
}

/**
 * One finger has moved, and the music under the `other` stays put. Each axis zooms by itself.
 * @type {(view: View, before: Point, after: Point, other: Point) => void}
 */
function pinch(view, before, after, other) {
  const [wide, wider] = [before, after].map((finger) => Math.abs(finger.x - other.x));
  const [tall, taller] = [before, after].map((finger) => Math.abs(finger.y - other.y));
  if (Math.min(wide, wider) > Math.max(LEAST_PINCH, tall / 2)) view.zoom(wider / wide, view.timeAt(other.x));
  if (Math.min(tall, taller) > Math.max(LEAST_PINCH, wide / 2)) view.zoomPitches(taller / tall, view.pitchAt(other.y));
}
