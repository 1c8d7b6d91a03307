// Files that are pasted or dropped.
import { post } from '../host';

/** Just past what a message can hold, so that a huge file is refused without being read. */
const MAX_READ_BYTES = 5 * 1024 * 1024;

function attach(file: File): void {
  const { name, type } = file;
  const reader = new FileReader();
  const isImage = type.startsWith('image/');
  const content = file.slice(0, MAX_READ_BYTES, type);
  reader.onload = () => {
    const result = reader.result as string;
    post(
      isImage
        ? { type: 'attachImage', name, url: result }
        : { type: 'attachText', name, text: result, size: file.size },
    );
  };
  if (isImage) reader.readAsDataURL(content);
  else reader.readAsText(content);
}

export function onPaste({ clipboardData }: ClipboardEvent): void {
  [...(clipboardData?.files ?? [])].filter(({ type }) => type.startsWith('image/')).forEach(attach);
}

/** VS Code's own type lists every dragged file, and the standard one only the first. */
const URI_TYPES = ['application/vnd.code.uri-list', 'text/uri-list'];

const holdsFiles = ({ dataTransfer }: DragEvent): boolean =>
  !!dataTransfer?.types.some(type => type === 'Files' || URI_TYPES.includes(type));

export function onDragOver(event: DragEvent): void {
  if (holdsFiles(event)) event.preventDefault();
}

export function onDrop(event: DragEvent): void {
  const { dataTransfer } = event;
  if (!dataTransfer || !holdsFiles(event)) return;
  event.preventDefault();
  const list = URI_TYPES.map(type => dataTransfer.getData(type)).find(Boolean) ?? '';
  const uris = list.split(/\r?\n/).filter(line => line && !line.startsWith('#'));
  // A file from outside the editor comes with its content, and without its path.
  if (uris.length > 0) post({ type: 'attachUris', uris });
  else [...dataTransfer.files].forEach(attach);
}
