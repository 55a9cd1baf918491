check: |
  const assert = require('assert');
  const Dot = require('./');

  const expand = (row) => new Dot('/').object(row);
  assert.deepStrictEqual(expand({ 'a/b[0]': 'x' }), { a: { b: ['x'] } });
  assert.deepStrictEqual(expand({ 'a[0]/b[0]': 'x' }), { a: [{ b: ['x'] }] });
  assert.deepStrictEqual(expand({ 'hosts/example.com': 'x' }), { hosts: { 'example.com': 'x' } });
fixes:
  a:
    label: right
    why: Every opening bracket becomes the separator, taken literally, and dots are left alone.
    edits:
      - file: index.js
        first: 53
        last: 53
        text: |2
              path = path.split('[').join(sep).replace(/]/g, '')
      - file: src/dot-object.js
        first: 53
        last: 53
        text: |2
              path = path.split('[').join(sep).replace(/]/g, '')
    tests:
      test/separator.js: |
        'use strict'

        require('should')
        var Dot = require('../index')

        describe('Custom separator:', function () {
          it('treats brackets as array indexes', function () {
            new Dot('/').object({ 'a/b[0]': 'x' }).should.eql({ a: { b: ['x'] } })
            new Dot('$$').object({ 'a[0]$$b[0]': 'x' }).should.eql({ a: [{ b: ['x'] }] })
          })
        })
  b:
    label: breaks
    why: Dots now split a path under every separator, so a key such as example.com is torn apart.
    edits:
      - file: index.js
        first: 56
        last: 56
        text: |2
            var parts = path.split('.').join(sep).split(sep)
      - file: src/dot-object.js
        first: 56
        last: 56
        text: |2
            var parts = path.split('.').join(sep).split(sep)
    tests:
      test/separator.js: |
        'use strict'

        require('should')
        var Dot = require('../index')

        describe('Custom separator:', function () {
          it('expands bracket indexes', function () {
            var dot = new Dot('/')

            dot.object({ 'a/b[0]': 'x' }).should.eql({ a: { b: ['x'] } })
            dot.object({ 'a[0][0]': 'x' }).should.eql({ a: [['x']] })
          })
        })
  c:
    label: partial
    why: Only the first index in a path uses the separator.
    edits:
      - file: index.js
        first: 52
        last: 51
        text: |2+
            path = path.replace(/\[(\d+)]/, function (match, index) {
              return sep + index
            })

      - file: src/dot-object.js
        first: 52
        last: 51
        text: |2+
            path = path.replace(/\[(\d+)]/, function (match, index) {
              return sep + index
            })

    tests:
      test/separator.js: |
        'use strict'

        require('should')
        var Dot = require('../index')

        describe('Custom separator:', function () {
          it('expands a bracket index', function () {
            new Dot('/').object({ 'a/b[0]': 'x' }).should.eql({ a: { b: ['x'] } })
          })

          it('picks a bracket index', function () {
            new Dot('->').pick('a->b[1]', { a: { b: ['x', 'y'] } }).should.equal('y')
          })
        })
