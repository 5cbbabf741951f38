// The session of a page that an LMS has launched. A cross-site frame gets no cookie, so serving/lti/pages.py leaves a
// token in sessionStorage, or in the URL's fragment if the browser denies storage to the frame.
function getSessionStorage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

const storage = getSessionStorage();
const sessionKey = document.querySelector("main")!.dataset.sessionKey;
const sessionToken = sessionKey && (storage ? storage.getItem(sessionKey) : location.hash.slice(1));

export const isLaunchedByLms = sessionKey !== undefined;

/** The WebSocket subprotocols, which carry the token. */
export const socketProtocols = sessionToken ? ["lessonflow", sessionToken] : [];

/** Clears sessionStorage except for this page's token, which a reload needs. */
export function clearSessionValues() {
  storage?.clear();
  if (sessionKey && sessionToken) storage?.setItem(sessionKey, sessionToken);
}
