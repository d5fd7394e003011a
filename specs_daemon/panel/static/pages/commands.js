// The list of commands, and the form for one of them.

import { h } from "../dom.js";
import { button, card, choice, field, form, link, list, quiet, quoted, row, toggle, unseen } from "../parts.js";
import { act, set, state } from "../store.js";
import { stillToRecord } from "./home.js";

const BLANK = { name: "", say: [], confirm: false, urgent: false, opposite: null, sensitivity: null };
const SENSITIVITIES = [
  [-2, "Strict"],
  [null, "As usual"],
  [2, "Keen"],
];

let draft, removing;

const existing = () => state.library.commands.find(({ name }) => name === state.route.get("name"));

export const commands = {
  title: () => "Commands",
  view() {
    const { commands, waiting } = state.library;
    const item = (command) => ({
      key: command.name,
      text: h("b", {}, command.name),
      detail: summary(command),
      after: link(["Change", unseen(` ${command.name}`)], "command", { name: command.name }),
    });
    return [
      stillToRecord(),
      waiting &&
        card(
          "Changes that are not in use yet",
          h(
            "p",
            {},
            "They are saved as soon as their words are recorded. Until then, the old commands work as before.",
          ),
          row(button("Discard the changes", () => act("discard_edits"), "danger")),
        ),
      card("What you can say", list(commands.map(item)), row(link("Add a command", "command", {}, "primary"))),
      quiet("What each command switches is set in the configuration file, under “actions”."),
    ];
  },
};

function summary({ say, confirm, urgent, opposite, sensitivity }) {
  const parts = [
    say.length && `Said as ${say.map(quoted).join(" or ")}.`,
    urgent && "Urgent call.",
    confirm && "Asks first.",
    opposite && `The opposite of ${quoted(opposite)}.`,
    sensitivity !== null && `Sensitivity ${sensitivity}.`,
  ];
  return parts.filter(Boolean).join(" ");
}

export const command = {
  title: () => (existing() ? `Change ${quoted(existing().name)}` : "Add a command"),
  under: () => "commands",
  enter() {
    draft = { ...(existing() ?? BLANK) };
    draft.ways = draft.say.join(", ");
    removing = false;
  },
  view() {
    const old = existing()?.name;
    const change = (fields) => {
      Object.assign(draft, fields);
      set();
    };
    const save = () => {
      const { ways, ...command } = draft;
      const say = ways === command.say.join(", ") ? command.say : ways.split(",");
      act("edit_command", { old, new: { ...command, say } }, "commands");
    };
    const others = state.library.commands.filter(({ name }) => name !== old).map(({ name }) => [name, name]);
    const own = existing()?.sensitivity ?? null;
    const sensitivities = SENSITIVITIES.some(([value]) => value === own)
      ? SENSITIVITIES
      : [...SENSITIVITIES, [own, `As set: ${own}`]];
    return [
      card(
        "The command",
        form(
          "Save",
          save,
          field(
            "Name",
            draft,
            "name",
            "Usually the words to say. Two words are harder to set off by accident than one.",
          ),
          field("Said as", draft, "ways", "Only if it is not said by its name. Put commas between several ways."),
          toggle(
            "Ask first",
            draft.confirm,
            (confirm) => change({ confirm, urgent: false }),
            "It waits for a yes or a no.",
          ),
          toggle(
            "Urgent call",
            draft.urgent,
            (urgent) => change({ urgent, confirm: false }),
            "It repeats until a person ends it. SPECS is not a certified alarm.",
          ),
          choice("How readily it is heard", sensitivities, draft.sensitivity, (sensitivity) => change({ sensitivity })),
          others.length > 0 &&
            choice("Its opposite, for undo", [[null, "None"], ...others], draft.opposite, (opposite) =>
              change({ opposite }),
            ),
        ),
      ),
      old && removal(old),
    ];
  },
};

function removal(old) {
  const ask = (sure) => () => {
    removing = sure;
    set();
    document.querySelector("[data-key=Remove] button").focus();
  };
  const sure = [
    button("No, keep it", ask(false)),
    button(`Yes, remove ${quoted(old)}`, () => act("edit_command", { old }, "commands"), "danger"),
  ];
  return card(
    "Remove",
    quiet("Its words stay recorded, and its actions stay in the configuration file as comments."),
    row(removing ? sure : button("Remove this command", ask(true), "danger")),
  );
}
