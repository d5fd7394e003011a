// What the page knows, and how it talks to the panel's server.

const SILENCE_MS = 8000; // the server sends the time every second
const RETRY_MS = 1500;
const TREMOR_MS = 700; // the same request again within this time was not meant

/** The server's board (live, level, word, log, library, sitting, now), and the page's own link, notice and route. */
export const state = { link: "connecting", log: [], notice: null, route: new URLSearchParams(location.search) };

/** This device's own choices. */
export const prefs = { scan: "off", stepMs: 1500, paced: false, ...JSON.parse(localStorage.prefs ?? "{}") };

export const changes = new EventTarget();

// The key stays in the address, so that a bookmark or a home-screen icon works. A browser never sends that part.
const key = /^#\w+$/.test(location.hash) ? location.hash.slice(1) : (localStorage.key ?? "");
const pending = new Set();
let tellView = () => {};

export function set(fields = {}) {
  Object.assign(state, fields);
  changes.dispatchEvent(new Event("state"));
  tellView();
}

document.addEventListener("visibilitychange", () => tellView());

export function prefer(fields) {
  localStorage.prefs = JSON.stringify(Object.assign(prefs, fields));
  changes.dispatchEvent(new Event("prefs"));
  set();
}

export function address(page, parameters = {}) {
  return `?${new URLSearchParams({ page, ...parameters })}${location.hash}`;
}

export function go(page, parameters) {
  history.pushState(null, "", address(page, parameters));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The reply of the server's `Api.name`. A refusal throws an Error with the sentence to show. */
export async function ask(name, body = {}) {
  const options = { method: "POST", headers: { Authorization: `Bearer ${key}` }, body: JSON.stringify(body) };
  const reply = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("The box did not answer. Check that it is on, then try again.");
  });
  if (!reply.ok) throw Object.assign(new Error(await reply.text()), { status: reply.status });
  return reply.headers.get("Content-Type") === "audio/wav" ? reply.blob() : reply.json();
}

/** Ask, go to the page `next` if it worked, and show the outcome. */
export async function act(name, body = {}, ...next) {
  const request = JSON.stringify([name, body]);
  if (pending.has(request)) return;
  pending.add(request);
  const slow = setTimeout(() => set({ notice: { tone: "busy", text: "Working on it…" } }), 400);
  const from = state.route;
  try {
    const sentence = await ask(name, body);
    if (next.length && state.route === from) go(...next);
    set({ notice: sentence && { tone: "good", text: sentence } });
  } catch (error) {
    set({ notice: { tone: "bad", text: error.message } });
  }
  clearTimeout(slow);
  setTimeout(() => pending.delete(request), TREMOR_MS);
}

/** A function that gives `{value}` or `{error}` from `Api.name`, or `{}` at first, and asks again for a new `basis`. */
export function resource(name) {
  let held = {};
  return (basis) => {
    if (held.basis !== basis || (held.error && held.route !== state.route)) {
      const mine = (held = { basis, route: state.route });
      ask(name)
        .then(
          (value) => (mine.value = value),
          (error) => (mine.error = error.message),
        )
        .then(() => set());
    }
    return held;
  };
}

/** Follow the board for as long as the page is open. */
export async function connect() {
  try {
    await ask("hello");
    localStorage.key = key;
    await follow();
    set({ link: "lost" });
  } catch (error) {
    set({ link: error.status === 401 ? "locked" : "lost" });
  }
  if (state.link !== "locked") setTimeout(connect, RETRY_MS);
}

function follow() {
  return new Promise((ended) => {
    const socket = new WebSocket(`ws://${location.host}/live`, key);
    const abandon = () => {
      socket.onmessage = null;
      socket.close();
      ended();
    };
    let silence = setTimeout(abandon, SILENCE_MS);
    let blank = { sitting: null, log: [] }; // a restarted server has neither
    let told;
    // The box records only while its prompts can be seen.
    tellView = () => {
      const view = state.route.get("page") === "sitting" && !document.hidden ? "prompts" : "other";
      if (socket.readyState === WebSocket.OPEN && view !== told) socket.send((told = view));
    };
    socket.onclose = ended;
    socket.onmessage = ({ data }) => {
      clearTimeout(silence);
      silence = setTimeout(abandon, SILENCE_MS);
      const news = JSON.parse(data);
      if (news.word) news.word.at = Date.now();
      if (blank) delete news.word;
      if (Object.keys(news).join() === "level") {
        state.level = news.level;
        changes.dispatchEvent(new Event("level"));
      } else {
        set({ ...blank, ...news, link: "open" });
      }
      blank = null;
    };
  });
}
