// Approving an MCP server, and storing the secrets that it requires.
import { Trash2 } from "lucide";
import { useEffect, useState } from "preact/hooks";
import "./connect.css";
import { Button, Notice } from "./controls";
import { useConnection } from "./connection";
import { usePhrases } from "./phrases";

export interface UntrustedServer {
  name: string;
  runs: string;
}

/** Returns the storage location of each of a server's secrets, or "" for a secret that is not set. */
function useSecrets(server: string, ...dependencies: unknown[]) {
  const kernel = useConnection();
  const [sources, setSources] = useState<Record<string, string>>({});
  const loadSecrets = () => kernel.call("_get_secret_sources", server).then(setSources);
  useEffect(() => void loadSecrets(), [server, ...dependencies]);
  return [Object.entries(sources), loadSecrets] as const;
}

/** Shows exactly what an MCP server starts or contacts, next to the button that allows it. */
export function Approval(props: { server: UntrustedServer; question: string; button: string; approve: () => void }) {
  const t = usePhrases();
  const kernel = useConnection();
  const [secrets] = useSecrets(props.server.name, props.server.runs);
  const [errorMessage, setErrorMessage] = useState("");

  async function submitSecrets(event: SubmitEvent) {
    event.preventDefault();
    try {
      for (const [name, value] of [...new FormData(event.currentTarget as HTMLFormElement)])
        await kernel.call("_save_secret", name, value as string);
      props.approve();
    } catch (error) {
      setErrorMessage((error as Error).message);
    }
  }

  return (
    <form class="lf-stack" onSubmit={submitSecrets}>
      <Notice text={`${props.question}\n${props.server.runs}`}>
        {secrets
          .filter(([, source]) => !source)
          .map(([name]) => (
            <input
              key={name}
              class="lf-secret"
              name={name}
              type="password"
              autocomplete="off"
              required
              aria-label={name}
              placeholder={`${t("connect.paste")}: ${name}`}
            />
          ))}
        <Button submit label={`${props.button} ${props.server.name}`} />
      </Notice>
      {errorMessage && <Notice tone="error" text={errorMessage} />}
    </form>
  );
}

/** The stored secrets of a server. `waiting` is true while its `Approval` is displayed. */
export function ServerSecrets(props: { server: string; names?: string[]; waiting?: boolean }) {
  const t = usePhrases();
  const kernel = useConnection();
  const [secrets, loadSecrets] = useSecrets(props.server, props.names?.join(), props.waiting);
  return (
    <>
      {secrets
        .filter(([, source]) => source && source !== "environment")
        .map(([name]) => (
          <div class="lf-row lf-hint lf-secret">
            <span>{t("connect.secretKept", { name })}</span>
            <Button
              iconOnly
              icon={Trash2}
              label={t("connect.remove", { name })}
              onClick={() => kernel.call("_delete_secret", name).then(loadSecrets)}
            />
          </div>
        ))}
    </>
  );
}
