// What Streamlit leaves undone for someone with no mouse. tests/browser/test_keyboard.py holds it.
(() => {
  if (window.perfkitKeyboard) return;
  window.perfkitKeyboard = true;

  const OPEN_BUTTON = '[data-testid="stPopoverButton"][aria-expanded="true"]';
  const POPOVER = '[data-testid="stPopoverBody"]';
  let usingKeys = false;
  let path = location.pathname;
  let last = null; // the element that last had the focus, and where it was

  function tabStops(parent) {
    return [...parent.querySelectorAll("a[href], button, input, textarea, summary, [tabindex]")].filter(
      (one) => one.tabIndex >= 0 && !one.disabled && one.checkVisibility({ visibilityProperty: true }),
    );
  }

  // A popover is drawn at the end of the document, so Tab would cross the whole page to reach it.
  function leadThroughPopover(event) {
    const button = [...document.querySelectorAll(OPEN_BUTTON)].at(-1);
    const popover = [...document.querySelectorAll(POPOVER)].at(-1);
    if (!button || !popover) return;
    const stops = [button, ...tabStops(popover)];
    const at = stops.indexOf(document.activeElement);
    if (at === -1) return;
    const isMenu = popover.querySelector('[data-testid="stPageLink"]') && !popover.querySelector("input, textarea");
    const arrow = isMenu ? { ArrowDown: 1, ArrowUp: -1 }[event.key] : undefined;
    if (arrow) {
      event.preventDefault();
      stops[at + arrow]?.focus();
    } else if (event.key === "Tab") {
      const next = stops[event.shiftKey ? at - 1 : at + 1];
      if (!next) {
        button.click(); // it closes, and Tab goes on from its button
        button.focus();
      } else if (at === 0 || next === button) {
        event.preventDefault();
        next.focus();
      }
    }
  }

  function focusHeading() {
    const heading = document.querySelector('[data-testid="stMain"] h1');
    if (!heading) return;
    heading.tabIndex = -1;
    heading.focus();
  }

  function nameOf(element) {
    if (element.closest("canvas")) return "grid"; // its text is its cells
    return `${element.tagName} ${element.ariaLabel ?? element.textContent}`;
  }

  // A new page starts at its heading. A control that is drawn afresh keeps the focus.
  function keepFocus() {
    const isNewPage = path !== location.pathname;
    path = location.pathname;
    if (!usingKeys) return;
    if (isNewPage) return focusHeading();
    if (!last || last.element.isConnected || document.activeElement !== document.body) return;
    const twins = tabStops(document.body).filter((one) => nameOf(one) === nameOf(last.element));
    if (twins.length === 1) twins[0].focus();
    else if (last.opener?.isConnected) last.opener.focus();
    else if (last.opener || last.element.tagName === "H1") focusHeading();
    // Otherwise the browser's next Tab goes on from where the control was.
  }

  addEventListener("keydown", (event) => { usingKeys = true; leadThroughPopover(event); }, true);
  addEventListener("pointerdown", () => { usingKeys = false; last = null; }, true);
  addEventListener("focusin", ({ target }) => {
    last = { element: target, opener: target.closest(POPOVER) && document.querySelector(OPEN_BUTTON) };
  });
  new MutationObserver(keepFocus).observe(document.body, { childList: true, subtree: true });
})();
