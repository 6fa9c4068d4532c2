// The offline review page.

import { element } from "./dom.js";
import { Piece } from "./piece.js";
import { addTransport } from "./transport.js";
import { Viewer } from "./viewer.js";

addTransport(new Viewer(new Piece(JSON.parse(element("piece").textContent))));
