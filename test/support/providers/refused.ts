/** The faults for which a test server has refused a request as its provider would, since the last test ended. */
export const refused: string[] = [];
