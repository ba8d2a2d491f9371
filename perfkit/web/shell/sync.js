// Keeps a tab and its session in step. tests/browser/test_sync.py holds it; widgets/resume.py is the other half.
(() => {
  if (window.perfkitSync) return;
  window.perfkitSync = true;

  const DOWNLOAD = '[data-testid="stDownloadButton"] button';
  const RUNNING_JOB = '[class*="st-key-job_running_"]';
  const RERUN_SCRIPT = 11, FRAGMENT_ID = 5; // fields of Streamlit's BackMsg and ClientState
  const LOOK_EVERY_MS = 120; // long enough for a box that has just lost the focus to send its text
  const app = document.querySelector("[data-test-connection-state]");
  const lastRun = () => document.querySelector(".pk-run")?.textContent;
  const isConnected = () => app.dataset.testConnectionState === "CONNECTED";
  const pause = () => new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
  let outdatedRun = null; // the run that was on the screen when another was last asked for
  let isPassing = false;

  const isCurrent = () => isConnected() && lastRun() && lastRun() !== outdatedRun;

  // The bytes of one field of a protobuf message, if it has that field.
  function field(bytes, wanted) {
    let at = 0;
    const varint = () => (bytes[at] & 128 ? (bytes[at++] & 127) + 128 * varint() : bytes[at++]);
    while (at < bytes.length) {
      const tag = varint(), length = varint();
      if ((tag & 7) !== 2) continue;
      if (tag >> 3 === wanted) return bytes.subarray(at, at + length);
      at += length;
    }
  }

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    const rerun = ArrayBuffer.isView(message) && field(message, RERUN_SCRIPT);
    if (rerun && !field(rerun, FRAGMENT_ID)?.length) outdatedRun = lastRun(); // a fragment is a job's poll
    return send.call(this, message);
  };

  // A button holds the file of the last run. The click that leaves a box would fetch it before the next run's is made.
  async function downloadWhenCurrent(clicked) {
    const namesakes = () => [...document.querySelectorAll(DOWNLOAD)].filter((one) => one.textContent === label);
    const label = clicked.textContent, place = namesakes().indexOf(clicked), path = location.pathname;
    let button;
    do {
      await pause();
      if (location.pathname !== path) return;
      button = clicked.isConnected && clicked.textContent === label ? clicked : namesakes()[place];
    } while (!isCurrent() || button?.closest('[data-stale="true"]') || (!button && document.querySelector(RUNNING_JOB)));
    isPassing = true;
    (button ?? clicked).click();
    isPassing = false;
  }

  addEventListener("click", (event) => {
    const button = event.target.closest?.(DOWNLOAD);
    if (!button || isPassing) return;
    event.stopPropagation();
    downloadWhenCurrent(button);
  }, true);

  new MutationObserver(async () => {
    if (!isConnected()) return;
    outdatedRun = lastRun();
    // An open popover would take the next line for a click outside it, and close on what is typed in it.
    document.querySelector('[data-testid="stPopoverBody"]')?.dispatchEvent(new PointerEvent("pointerdown"));
    document.querySelector('.st-key-page_scripts input[type="checkbox"]')?.click();
    document.body.classList.add("pk-resuming");
    while (!isCurrent()) await pause();
    document.body.classList.remove("pk-resuming");
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
})();
