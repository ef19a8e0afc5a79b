function markHistory() {
  // Streamlit sends the address with every run, so the app cannot tell Back from a late message.
  const mark = (event) => {
    if (!event.isTrusted) return;
    const address = new URL(location);
    address.searchParams.set("back", Date.now());
    history.replaceState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  addEventListener("popstate", mark);
  // An address that the app has only completed is no step of its own.
  const push = history.pushState.bind(history);
  history.pushState = (state, title, next) => {
    const [from, to] = [new URL(location), new URL(next, location)];
    if (from.pathname === to.pathname && !to.search) return; // Streamlit is about to turn the page.
    const gains = (key) => to.searchParams.has(key) && !from.searchParams.has(key);
    const completes = from.pathname === to.pathname && (gains("v") || gains("user"));
    (completes ? history.replaceState.bind(history) : push)(state, title, next);
  };
}

export default function ({ parentElement }) {
  window.songlabHistory ??= markHistory() ?? true;
  const button = parentElement.querySelector(".sl-link");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Link copied";
      setTimeout(() => (button.textContent = "Copy link"), 2000);
    } catch {
      prompt("Copy this link:", location.href); // Plain HTTP has no clipboard.
    }
  };
}
