// "That was meant to be X" and "that was nothing". The list holds still, however long the choice takes.

import { button, card, clock, list, loaded, quiet, row, tiles, unseen } from "../parts.js";
import { act, go, resource, state } from "../store.js";

const recent = resource("recent");
let visit = 0;

export const correct = {
  title: () => "Correct a mistake",
  under: () => "home",
  enter() {
    if (!state.route.has("sound")) visit += 1;
  },
  view: () =>
    loaded(recent(visit), ({ list: listed, sounds }) => {
      const sound = sounds.find(({ number }) => String(number) === state.route.get("sound"));
      const send = (number, meant) => act("correct", { listed, number, meant }, "home");
      return sound ? whatWasMeant(sound, send) : whichSound(sounds, send);
    }),
};

function whichSound(sounds, send) {
  const item = ({ number, time, sentence, accepted }) => ({
    key: number,
    text: sentence,
    detail: clock(time),
    after: [
      button(["It was meant to be…", unseen(` ${sentence}`)], () => go("correct", { sound: number })),
      accepted && button(["That was nothing", unseen(` ${sentence}`)], () => send(number)),
    ],
  });
  return card(
    "Which sound?",
    quiet("A missed word becomes a new take. A false command becomes a sound to ignore."),
    sounds.length ? list(sounds.map(item)) : quiet("Nothing was heard in the last few minutes."),
    row(button("Look for newer sounds", () => go("correct"))),
  );
}

function whatWasMeant(sound, send) {
  const { commands, words } = state.library;
  const names = commands.map(({ name }) => name);
  const offer = (texts) => tiles(texts.map((text) => button(text, () => send(sound.number, text))));
  const singles = words.filter((word) => !names.includes(word));
  return [
    quiet(`${clock(sound.time)} · ${sound.sentence}`),
    card("It was meant to be this command", offer(names)),
    singles.length > 0 && card("Or just this word", offer(singles)),
  ];
}
