import Type from 'typebox';
import { named } from '../../db/pages.ts';
import { operation } from '../../http/operation.ts';
import { Id, Name, next_cursor, PAGING, Strict } from '../../http/schemas.ts';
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
    method: 'POST',
    path: '/admin/products',
    summary: 'Make a product',
    scopes: ['admin'],
    body: NewProduct,
    answer: Product,
    refusals: ['application_not_found'],
    run: (tx, _, { body }) => createProduct(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/products',
    summary: 'List products',
    scopes: ['admin'],
    query: Strict({ application_id: Type.Optional(Id), name: Type.Optional(Name), ...PAGING }),
    answer: Type.Object({ products: Type.Array(Product), next_cursor }),
    run: async (tx, _, { query }) => named('products', await listProducts(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/products/:id',
    summary: 'Show a product',
    scopes: ['admin'],
    answer: Product,
    refusals: ['product_not_found'],
    run: (tx, _, { params }) => findProduct(tx, params.id),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/products/:id',
    summary: "Change a product's policy for later activations, or its features and borrowing for all",
    scopes: ['admin'],
    body: ProductChanges,
    answer: Product,
    refusals: ['product_not_found'],
    run: (tx, _, { params, body }) => updateProduct(tx, params.id, body),
  }),
];
