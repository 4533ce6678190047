import { Color, SRGBColorSpace } from "three";
import type { Colour } from "../gen/trackd/v1/model_pb";

export const BACKGROUND = new Color("#10141b");
export const GRID = new Color("#2b3340");
export const ROAD = new Color("#39404d");
export const BRANCH = new Color("#4b4470");
export const WHITE = new Color("#ffffff");
export const SELECTED = new Color("#ffc857");
export const ERROR = new Color("#ff5c5c");
export const GO = new Color("#5cf29a");
export const GHOST = new Color("#cfe6ff");
export const OBSTACLE = new Color("#9aa4b2");
export const AXES = {
  right: new Color("#ff6b6b"),
  up: new Color("#7bed7b"),
  look: new Color("#6bb5ff"),
};

export const SPEED_STOPS = ["#d95cff", "#ff8a4d", "#ffe95c", "#5cf29a"];
const SPEEDS = SPEED_STOPS.map((stop) => new Color(stop));

/** `share` goes from 0, the slowest, to 1. */
export function speedColour(share: number, into: Color): Color {
  const at = Math.min(Math.max(share, 0), 1) * (SPEEDS.length - 1);
  const [from, to] = [SPEEDS[Math.floor(at)], SPEEDS[Math.ceil(at)]];
  return into.lerpColors(from ?? WHITE, to ?? WHITE, at % 1);
}

const LAYERS = [
  "#46544c",
  "#343a46",
  "#6b6147",
  "#47596b",
  "#6b4f55",
  "#546b47",
  "#5c4f6b",
  "#47696b",
];

export function layerColour(layer: number): string {
  return LAYERS[layer === 0 ? 0 : 1 + ((layer - 1) % (LAYERS.length - 1))] ?? "";
}

/** The golden angle keeps neighbouring ids apart. */
export function vehicleColour(id: bigint): Color {
  return new Color().setHSL((Number(id % 1000n) * 0.382 + 0.2) % 1, 0.8, 0.65, SRGBColorSpace);
}

export function colourOf(colour: Colour | undefined): Color {
  return new Color().setRGB(colour?.r ?? 1, colour?.g ?? 1, colour?.b ?? 1, SRGBColorSpace);
}

export function css(colour: Color): string {
  return `#${colour.getHexString()}`;
}
