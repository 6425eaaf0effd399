// The shop's own data, and the two tools that the agent has on it.
import { ToolError } from "covey/client";

const orders = [
  { customer: "ann", number: "1042", item: "Espresso machine", price: "219.00", state: "delivered" },
  { customer: "ann", number: "1057", item: "Milk jug", price: "14.50", state: "shipped" },
  { customer: "bob", number: "1043", item: "Hand grinder", price: "64.00", state: "held at customs" },
];

const ordersOf = (user) => orders.filter(({ customer }) => customer === user);

// `user` comes from the customer's token, and never from the model.
export const tools = {
  list_orders: (_, { user }) => ordersOf(user),

  refund_order({ number }, { user }) {
    const order = ordersOf(user).find((it) => it.number === number);
    if (!order) throw new ToolError(`This customer has no order ${number}.`);
    // A call may arrive twice.
    if (order.state !== "refunded") console.log(`Refunded ${order.price} for order ${number}.`);
    order.state = "refunded";
    return order;
  },
};
