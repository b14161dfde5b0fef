// Packs several files, or a folder, as one tar. It refers to the files, so none is read into memory.

/** @typedef {{path: string, file: File}} Member */

const BLOCK = 512;
const NAME_BYTES = 100;
const encoder = new TextEncoder();

/**
 * One member in GNU tar's format: a header, and the content filled up to whole blocks.
 * @param {string} path
 * @param {Blob} content
 * @param {'0' | 'L'} kind A file, or the long name of the next one.
 * @returns {BlobPart[]}
 */
function record(path, content, kind) {
  const header = new Uint8Array(BLOCK);
  /** @type {(offset: number, text: string) => void} */
  const put = (offset, text) => header.set(encoder.encode(text).subarray(0, NAME_BYTES), offset);
  put(0, path);
  put(100, '0000644');
  put(124, content.size.toString(8).padStart(11, '0'));
  put(148, ' '.repeat(8) + kind); // the checksum counts itself as spaces
  put(257, 'ustar  ');
  put(148, `${header.reduce((sum, byte) => sum + byte, 0).toString(8).padStart(6, '0')}\0`);
  return [header, content, new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK)];
}

/**
 * @param {Member[]} members
 * @param {string} name
 */
function tar(members, name) {
  const parts = members.flatMap(({ path, file }) => [
    ...(encoder.encode(path).length < NAME_BYTES ? [] : record('././@LongLink', new Blob([`${path}\0`]), 'L')),
    ...record(path, file, '0'),
  ]);
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}

/**
 * @param {FileSystemDirectoryEntry} folder
 * @returns {Promise<FileSystemEntry[]>} All but the hidden ones, such as .git.
 */
async function entriesOf(folder) {
  const reader = folder.createReader();
  const entries = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return entries.filter(({ name }) => !name.startsWith('.'));
    entries.push(...batch);
  }
}

/**
 * @param {FileSystemEntry[]} entries
 * @returns {Promise<Member[]>}
 */
async function membersOf(entries, prefix = '') {
  const lists = entries.map(async (entry) => {
    const path = prefix + entry.name;
    if (entry.isDirectory) return membersOf(await entriesOf(asFolder(entry)), `${path}/`);
    const source = /** @type {FileSystemFileEntry} */ (entry);
    return [{ path, file: await new Promise((resolve, reject) => source.file(resolve, reject)) }];
  });
  return (await Promise.all(lists)).flat();
}

/** @param {FileSystemEntry} entry */
const asFolder = (entry) => /** @type {FileSystemDirectoryEntry} */ (entry);

/** Loose files have no name in common, and one of theirs might take the name of another geometry. */
export const LOOSE_FILES = 'these files';

/**
 * One file as it is, or several as an archive.
 * @param {File[]} files
 */
export const packChosen = (files) =>
  files.length === 1 ? files[0] : tar(files.map((file) => ({ path: file.name, file })), LOOSE_FILES);

/**
 * The same for a drop, which may hold folders. A folder that comes alone names the archive, and is its top.
 * @param {DataTransfer} drop
 */
export async function packDropped(drop) {
  const entries = [...drop.items].flatMap((item) => item.webkitGetAsEntry() || []);
  if (!entries.some((entry) => entry.isDirectory)) return packChosen([...drop.files]);
  const alone = entries.length === 1;
  const members = await membersOf(alone ? await entriesOf(asFolder(entries[0])) : entries);
  if (members.length === 0) throw new Error('There is no file in what was dropped.');
  return tar(members, alone ? entries[0].name : LOOSE_FILES);
}
