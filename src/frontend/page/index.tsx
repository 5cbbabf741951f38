// The page that `lessonflow serve` gives a learner.
import { render } from "preact";
import { App } from "../chat/chat";
import { readSessionValue, writeSessionValue } from "../chat/drafts";
import { clearSessionValues, isLaunchedByLms, socketProtocols } from "../lti/session";
import { ConnectionContext } from "../shared/connection";
import { Button, Notice } from "../shared/controls";
import { loadLanguage, createTranslator, LanguageContext } from "../shared/phrases";
import "./page.css";
import { IdentityCheck } from "./identity";
import { LearnerButtons, LearnerNotices } from "./learner";
import { SocketConnection } from "./socket";

const root = document.querySelector("main")!;
const language = document.documentElement.lang;
await loadLanguage(language);
const t = createTranslator(language);
let currentLearner: string | undefined;

// The id would sign the next person at this computer in again.
if (root.dataset.participantParameter) {
  const url = new URL(location.href);
  url.searchParams.delete(root.dataset.participantParameter);
  history.replaceState(null, "", url);
}

function showNotice(text: string) {
  render(
    <Notice text={text}>
      <Button label={t("chat.goOn")} onClick={() => location.reload()} />
    </Notice>,
    root,
  );
}

const socket = new SocketConnection(
  {
    onConnect(learner) {
      // Discard the previous learner's pending calls and drafts, so that they are not sent as this learner's.
      if (learner !== (currentLearner ?? readSessionValue("learner"))) {
        socket.discardPendingCalls();
        if (currentLearner) render(null, root);
        if (currentLearner || readSessionValue("learner")) clearSessionValues();
      }
      writeSessionValue("learner", (currentLearner = learner));
      render(
        <ConnectionContext.Provider value={socket}>
          <App toolbarItems={<LearnerButtons />} footerItems={<LearnerNotices />} />
        </ConnectionContext.Provider>,
        root,
      );
    },
    onSignOut() {
      showNotice(t(isLaunchedByLms ? "lti.launchAgain" : currentLearner ? "learner.left" : "learner.needsCookies"));
      if (currentLearner) clearSessionValues();
    },
    onBreak(question) {
      if (!question) return showNotice(t("chat.offline"));
      render(
        <LanguageContext.Provider value={language}>
          <IdentityCheck question={question} />
        </LanguageContext.Provider>,
        root,
      );
    },
  },
  { breakMs: Number(root.dataset.breakSeconds ?? Infinity) * 1000, protocols: socketProtocols },
);
socket.onTimeoutChange = (hasTimedOut) => hasTimedOut && showNotice(t("chat.offline"));
