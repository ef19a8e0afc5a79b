export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".sl-root");
  if (root.shown !== data) {
    // The keyboard keeps its place when the buttons are drawn anew.
    const place = [...root.querySelectorAll("button")].indexOf(document.activeElement);
    root.innerHTML = root.shown = data;
    const buttons = root.querySelectorAll("button");
    buttons[Math.min(place, buttons.length - 1)]?.focus();
  }
  root.onclick = (event) => {
    const button = event.target.closest("[data-action]");
    if (button) setTriggerValue("click", { ...button.dataset });
  };
}
