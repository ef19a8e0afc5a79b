// One action is one step for Back, however often Streamlit and the app then rewrite the address.
function joinSteps() {
  let acted = false;
  for (const action of ["pointerup", "keydown", "change", "drop"]) {
    addEventListener(action, () => (acted = true), { capture: true });
  }
  addEventListener("popstate", () => (acted = false));
  const push = history.pushState.bind(history);
  history.pushState = (...step) => {
    if (acted) push(...step);
    else history.replaceState(...step);
    acted = false;
  };
}

export default function ({ data, parentElement }) {
  window.songlabHistory ??= joinSteps() ?? true;
  const button = parentElement.querySelector(".sl-link");
  const note = parentElement.querySelector(".sl-note");
  if (note.textContent !== data.note) note.textContent = "";
  button.onclick = async () => {
    note.textContent = data.note;
    note.scrollIntoView({ block: "nearest" });
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Link copied";
      setTimeout(() => (button.textContent = "Copy link"), 2000);
    } catch {
      prompt(`Copy this link. ${data.note}`, location.href); // Plain HTTP has no clipboard.
    }
  };
}
