import { z } from "zod";
import { fileIdSchema, fileNameSchema, storedFileSchema } from "../../api/attachments.ts";
import { download } from "../../http/download.ts";
import { invalidRequest } from "../../http/errors.ts";
import { type AppContext, askObject, createRouter, jsonResponse, route, scoped, startsWork } from "../../http/kit.ts";
import { warn } from "../../http/warnings.ts";
import { FILE_STORE } from "../../objects/workspace/stored-files.ts";
import { Refusal } from "../../refusal.ts";
import { describeFile, downloadFile, type NewFile, removeFile, uploadFile } from "./protocol.ts";

const params = z.object({ id: fileIdSchema });
const binary = { schema: { type: "string", format: "binary" } } as const;

async function fileInForm(c: AppContext): Promise<unknown> {
  const form = await c.req.formData().catch(() => new FormData());
  const [file, ...others] = form.getAll("file");
  if (others.length > 0)
    throw new Refusal(400, "invalid_request", "The form has several files. Upload each by itself.");
  // OpenAI's SDKs require a `purpose`. Every file can be attached, whatever that says.
  for (const field of form.keys())
    if (field !== "file" && field !== "purpose") warn(c, field, "This route does not use it, so it was ignored.");
  return file;
}

/** The body is the file, or a form with the field `file`, as browsers and OpenAI's SDKs send it. */
async function uploaded(c: AppContext, name: string | undefined): Promise<NewFile> {
  const isForm = c.req.header("content-type")?.startsWith("multipart/form-data");
  const file = isForm ? await fileInForm(c) : await c.req.blob();
  if (!(file instanceof Blob)) throw new Refusal(400, "invalid_request", "The form has no file in the field `file`.");
  const named = z.object({ name: fileNameSchema }).safeParse({ name: name ?? (file as File).name });
  if (!named.success) throw invalidRequest(named.error, "query");
  return { name: named.data.name, bytes: new Uint8Array(await file.arrayBuffer()) };
}

export const filesRoutes = createRouter();

filesRoutes.openapi(
  route("POST /v1/files", "Upload a file, to attach it by its id. The body is its bytes", {
    ...startsWork("write", "token"),
    request: {
      query: z.object({ name: fileNameSchema.optional().describe("Needed unless the body is a form with `file`") }),
      body: { content: { "*/*": binary } },
    },
    responses: { 201: jsonResponse(storedFileSchema, "Stored") },
  }),
  async (c) => c.json(await askObject(c, FILE_STORE, uploadFile, await uploaded(c, c.req.valid("query").name)), 201),
);

filesRoutes.openapi(
  route("GET /v1/files/{id}", "Read the name and size of a file that was uploaded or produced", {
    ...scoped("read", "token"),
    request: { params },
    responses: { 200: jsonResponse(storedFileSchema, "The file") },
  }),
  async (c) => c.json(await askObject(c, FILE_STORE, describeFile, c.req.valid("param")), 200),
);

filesRoutes.openapi(
  route("GET /v1/files/{id}/content", "Download a file", {
    ...scoped("read", "token"),
    request: { params },
    responses: { 200: { description: "The file's bytes", content: { "application/octet-stream": binary } } },
  }),
  async (c) => download(await askObject(c, FILE_STORE, downloadFile, c.req.valid("param"))),
);

filesRoutes.openapi(
  route("DELETE /v1/files/{id}", "Delete a file. Transcripts keep what was read of it", {
    ...scoped("write", "header"),
    request: { params },
    responses: { 200: jsonResponse(params.extend({ deleted: z.literal(true) }), "Deleted") },
  }),
  async (c) => {
    await askObject(c, FILE_STORE, removeFile, c.req.valid("param"));
    // To a caller of OpenAI's SDKs, an answer without `deleted` says that the file is still there.
    return c.json({ ...c.req.valid("param"), deleted: true as const }, 200);
  },
);
