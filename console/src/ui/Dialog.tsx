// Modal dialogues. The browser keeps the focus in them, and gives it back afterwards.

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLive } from "../state/live";
import { reload } from "../state/poll";
import { Button, Failure } from "./parts";

interface Props {
  title: string;
  close: () => void;
  children?: ComponentChildren;
  wide?: boolean;
}

export function Dialog({ title, close, children, wide }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-first]")?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-label={title} onCancel={close}>
      <header>
        <h2>{title}</h2>
        <Button look="quiet" label="Close" onClick={close}>
          <X />
        </Button>
      </header>
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  verb: string;
  /** Makes the change, and says what happened. */
  act: () => Promise<string>;
  /** The MQSC that `act` will run. */
  mqsc?: string;
  dangerous?: boolean;
  disabled?: boolean;
}

/** It stays open, with the cause, if the change fails. */
export function FormDialog({
  verb,
  act,
  mqsc,
  dangerous,
  disabled,
  children,
  ...frame
}: FormProps) {
  const { notify } = useLive();
  const [error, setError] = useState<Error>();
  const [isBusy, setBusy] = useState(false);
  const submit = (event: Event) => {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    const succeed = (text: string) => {
      notify({ text });
      frame.close();
    };
    act()
      .then(succeed, setError)
      .finally(() => {
        setBusy(false);
        reload();
      });
  };
  return (
    <Dialog {...frame}>
      <form onSubmit={submit}>
        {children && <div class="content">{children}</div>}
        {mqsc !== undefined && (
          <figure class="mqsc" aria-label="MQSC">
            <figcaption>MQSC</figcaption>
            <pre>{mqsc}</pre>
          </figure>
        )}
        <Failure error={error} />
        <footer>
          <Button onClick={frame.close}>Cancel</Button>
          <button
            type="submit"
            class={dangerous ? "danger" : "primary"}
            disabled={disabled}
            aria-busy={isBusy}
          >
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

interface OpenerProps {
  children: ComponentChildren;
  label?: string;
  look?: "primary" | "quiet" | "link";
  disabled?: boolean;
  opens: (close: () => void) => ComponentChildren;
}

/** A button, and the dialogue that it opens. */
export function Opener({ opens, ...button }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && opens(() => setOpen(false))}
    </>
  );
}

interface CommandProps {
  verb: string;
  subject: string;
  mqsc: string;
  /** What cannot be undone. */
  warning?: string;
  look?: "quiet";
}

/** A button that shows a command, and runs it if that is confirmed. A reader has none. */
export function Command({ verb, subject, mqsc: command, warning, look }: CommandProps) {
  const { mqsc, mayChange } = useLive();
  const title = `${verb} ${subject}`;
  const confirm = (close: () => void) => (
    <FormDialog
      title={title}
      verb={verb}
      close={close}
      mqsc={command}
      dangerous={!!warning}
      act={() => mqsc.run(command)}
    >
      {warning && <p>{warning}</p>}
    </FormDialog>
  );
  return mayChange ? (
    <Opener look={look} label={title} opens={confirm}>
      {verb}
    </Opener>
  ) : null;
}
