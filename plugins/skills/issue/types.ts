export interface Draft {
  title: string;
  body: string;
}
