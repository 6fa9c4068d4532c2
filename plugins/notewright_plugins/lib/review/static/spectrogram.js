// The spectrogram's tiles, each loaded when it first comes into view.

/** @import { Tile } from "./piece.js" */

// One blue serves both themes, because the level becomes its opacity.
const [RED, GREEN, BLUE] = [84, 128, 232];
const OPACITIES = Array.from({ length: 256 }, (_, level) => 215 * (level / 255) ** 1.7);

export class Spectrogram {
  /** @type {Map<string, HTMLCanvasElement | null>} */
  #pictures = new Map();

  /** @param {() => void} onLoad */
  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  /**
   * Null until it has loaded.
   * @param {Tile} tile
   */
  picture({ url }) {
    if (!this.#pictures.has(url)) {
      this.#pictures.set(url, null);
      const image = new Image();
      image.onload = () => {
        this.#pictures.set(url, tinted(image));
        this.onLoad();
      };
      image.src = url;
    }
    return this.#pictures.get(url);
  }
}

/** @param {HTMLImageElement} grey */
function tinted(grey) {
  const canvas = Object.assign(document.createElement("canvas"), { width: grey.width, height: grey.height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(grey, 0, 0);
  const picture = context.getImageData(0, 0, grey.width, grey.height);
  const { data } = picture;
  for (let i = 0; i < data.length; i += 4) {
    data[i + 3] = OPACITIES[data[i]];
    data[i] = RED;
    data[i + 1] = GREEN;
    data[i + 2] = BLUE;
  }
  context.putImageData(picture, 0, 0);
  return canvas;
}
