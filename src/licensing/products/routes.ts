import { listOperation, operation } from '../../http/operation.ts';
import { Id, Name, Paged } from '../../http/schemas.ts';
import {
  createProduct,
  findProduct,
  listProducts,
  NewProduct,
  Product,
  ProductChanges,
  updateProduct,
} from './products.ts';

export const productOperations = [
  operation({
    route: 'POST /admin/products',
    summary: 'Make a product',
    body: NewProduct,
    answer: Product,
    refusals: ['application_not_found'],
    run: (tx, _, { body }) => createProduct(tx, body),
  }),
  listOperation({
    route: 'GET /admin/products',
    summary: 'List products',
    query: Paged({ application_id: Id, name: Name }),
    rows: { products: Product },
    read: listProducts,
  }),
  operation({
    route: 'GET /admin/products/:id',
    summary: 'Show a product',
    answer: Product,
    refusals: ['product_not_found'],
    run: (tx, _, { params }) => findProduct(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/products/:id',
    summary: "Change a product's policy for later activations, or its options for all",
    body: ProductChanges,
    answer: Product,
    refusals: ['product_not_found'],
    run: (tx, _, { params, body }) => updateProduct(tx, params.id, body),
  }),
];
