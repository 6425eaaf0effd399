// The `agents` package imports `cloudflare:email`, which workerd alone does not have. The benchmark sends no mail.
export class EmailMessage {}
